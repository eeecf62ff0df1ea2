//! The commands that make load and measure it.

mod bench;
mod generate;
mod program;

use std::io::Write;
use std::process::ExitCode;

use super::Failure;
use crate::engine::Registry;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Generate(generate::Args),
    Bench(Box<bench::Args>),
}

impl Command {
    pub fn run(self, registry: Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        match self {
            Self::Generate(args) => args.run(registry)?,
            Self::Bench(args) => args.run(registry, out)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
