//! The commands that run scenarios.

use std::io::Write;
use std::process::ExitCode;

use super::Failure;
use crate::engine::Registry;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub fn run(self, _registry: Registry, _out: &mut dyn Write) -> Result<ExitCode, Failure> {
        match self {}
    }
}
