//! `kreplay history`.

use std::io::Write;

use super::OutputArgs;
use crate::analysis::{History, Subject};
use crate::cli::Failure;
use crate::cli::source::SourceArgs;
use crate::engine::Registry;

const EXAMPLES: &str = "\
Examples:
  kreplay history deploy/cart -n shop incident.jsonl
  kreplay history node/node-2 audit.log --heartbeats -o json";

/// Show every version of an object: which fields changed, when, and who wrote them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    /// As kubectl spells it: svc/cart. Without -n it is looked for in every namespace
    object: Subject,

    /// Show heartbeats one by one, instead of counting them
    #[arg(long)]
    heartbeats: bool,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    source: SourceArgs,
}

impl Args {
    pub(super) fn run(self, registry: Registry, out: &mut dyn Write) -> Result<(), Failure> {
        let source = self.source.open(registry)?.without_shadows();
        let run = source.replay(None, History::new(source.locate(self.object)?, self.heartbeats))?;
        let history = run.engine.observer();
        let key = history.key(run.engine.store())?;
        Ok(self.output.write(out, |out| history.write_text(out, key), || history.json(key))?)
    }
}
