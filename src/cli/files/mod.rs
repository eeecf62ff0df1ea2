//! The commands that write traces.

mod convert;
#[cfg(feature = "live")]
mod record;

use std::process::ExitCode;

pub(super) use convert::write_trace;

use super::Failure;
use crate::engine::Registry;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    #[cfg(feature = "live")]
    Record(Box<record::Args>),
    Convert(Box<convert::Args>),
}

impl Command {
    pub fn run(self, registry: Registry) -> Result<ExitCode, Failure> {
        match self {
            #[cfg(feature = "live")]
            Self::Record(args) => args.run(&registry),
            Self::Convert(args) => args.run(&registry),
        }
    }
}
