//! The commands that explain a trace.

mod diff;
mod history;
mod report;
mod timeline;
mod verify;
mod why;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::ValueEnum;
use serde::Serialize;

use super::Failure;
use crate::analysis::pretty_json;
use crate::engine::{Observer, Registry, Replayed};
use crate::error::{Error, Result};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Verify(verify::Args),
    Timeline(timeline::Args),
    History(history::Args),
    Why(why::Args),
    Diff(diff::Args),
    Report(report::Args),
}

impl Command {
    pub fn run(self, registry: Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        match self {
            Self::Verify(args) => return args.run(registry, out),
            Self::Timeline(args) => args.run(registry, out)?,
            Self::History(args) => args.run(registry, out)?,
            Self::Why(args) => args.run(registry, out)?,
            Self::Diff(args) => args.run(registry, out)?,
            Self::Report(args) => args.run(registry, out)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// What to print
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,
}

impl OutputArgs {
    pub fn write<J: Serialize>(
        &self,
        out: &mut dyn Write,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
        json: impl FnOnce() -> J,
    ) -> io::Result<()> {
        match self.output {
            Form::Text => text(out),
            Form::Json => write_json(out, &json()),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    Text,
    Json,
}

fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    writeln!(out, "{}", pretty_json(value))
}

fn check_order(from: &Replayed, to: &Replayed<impl Observer>) -> Result<()> {
    let [from, to] = [(from.engine.now(), from.reading.events), (to.engine.now(), to.reading.events)];
    if from > to { Err(Error::new(format!("--from is {}, which is after --to, {}", from.0, to.0))) } else { Ok(()) }
}
