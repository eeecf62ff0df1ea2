//! The commands that explain a trace.

mod diff;
mod history;
mod report;
mod timeline;
mod verify;
mod what_if;
mod why;

use std::io::Write;
use std::process::ExitCode;

use super::Failure;
use super::args::OutputArgs;
use super::source::{Source, SourceArgs};
use crate::engine::{Observer, Registry, Replayed};
use crate::error::{Error, Result};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Verify(verify::Args),
    WhatIf(what_if::Args),
    Timeline(Inquiry<timeline::Args>),
    History(Inquiry<history::Args>),
    Why(Inquiry<why::Args>),
    Diff(Inquiry<diff::Args>),
    Report(report::Args),
}

impl Command {
    pub fn run(self, registry: Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        match self {
            Self::Verify(args) => return args.run(registry, out),
            Self::WhatIf(args) => args.run(registry, out)?,
            Self::Timeline(args) => args.run(registry, out)?,
            Self::History(args) => args.run(registry, out)?,
            Self::Why(args) => args.run(registry, out)?,
            Self::Diff(args) => args.run(registry, out)?,
            Self::Report(args) => args.run(registry, out)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The arguments of its own that a command has, if it answers in text or JSON.
pub(super) trait Question: clap::Args {
    fn answer(self, source: Source, output: &OutputArgs, out: &mut dyn Write) -> Result<(), Failure>;
}

// A question, and the arguments that all of them take. clap would show a doc comment in place of the question's.
#[derive(clap::Args)]
pub(super) struct Inquiry<Q: Question> {
    #[command(flatten)]
    question: Q,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    source: SourceArgs,
}

impl<Q: Question> Inquiry<Q> {
    fn run(self, registry: Registry, out: &mut dyn Write) -> Result<(), Failure> {
        self.question.answer(self.source.open(registry)?, &self.output, out)
    }
}

fn check_order(from: &Replayed, to: &Replayed<impl Observer>) -> Result<()> {
    let [from, to] = [(from.engine.now(), from.reading.events), (to.engine.now(), to.reading.events)];
    if from > to { Err(Error::new(format!("--from is {}, which is after --to, {}", from.0, to.0))) } else { Ok(()) }
}
