//! The commands that run scenarios.

mod case;
mod junit;
mod test;
mod text;

use std::io::Write;
use std::process::ExitCode;

use super::Failure;
use crate::engine::Registry;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Test(test::Args),
}

impl Command {
    pub fn run(self, registry: Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        match self {
            Self::Test(args) => args.run(&registry, out),
        }
    }
}
