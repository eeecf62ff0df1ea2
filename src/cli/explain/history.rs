//! `kreplay history`.

use std::io::Write;

use super::Question;
use crate::analysis::{History, Subject};
use crate::cli::Failure;
use crate::cli::args::OutputArgs;
use crate::cli::source::Source;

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
}

impl Question for Args {
    fn answer(self, source: Source, output: &OutputArgs, out: &mut dyn Write) -> Result<(), Failure> {
        let source = source.without_shadows();
        let run = source.replay(None, History::new(source.locate(self.object)?, self.heartbeats))?;
        let history = run.engine.observer();
        let key = history.key(run.engine.store())?;
        Ok(output.write(out, |out| history.write_text(out, key, &source.clock(&run)), || history.json(key))?)
    }
}
