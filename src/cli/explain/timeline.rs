//! `kreplay timeline`.

use std::io::Write;

use super::{Question, check_order};
use crate::analysis::Timeline;
use crate::cli::args::OutputArgs;
use crate::cli::source::Source;
use crate::cli::{Failure, warn};
use crate::error::Error;
use crate::trace::Moment;

const EXAMPLES: &str = "\
Examples:
  kreplay timeline incident.jsonl --from 10:40 --to 10:45 -n shop
  kreplay timeline audit.log --people";

/// List what happened, in order, one line each
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    /// Begin here; spelt as for replay --at
    #[arg(long, value_name = "TIME")]
    from: Option<Moment>,

    /// End here
    #[arg(long, value_name = "TIME")]
    to: Option<Moment>,

    /// Keep only what people and deploy tools did
    #[arg(long)]
    people: bool,
}

impl Question for Args {
    fn answer(self, source: Source, output: &OutputArgs, out: &mut dyn Write) -> Result<(), Failure> {
        let source = source.without_shadows();
        let start = self.from.map(|from| source.replay_quietly(from)).transpose()?;
        let timeline =
            Timeline::new(source.filter.clone(), start.as_ref().map(|start| start.engine.now()), self.people);
        let run = source.replay(self.to, timeline)?;
        start.iter().try_for_each(|start| check_order(start, &run))?;

        let timeline = run.engine.observer();
        if timeline.entries.is_empty() {
            warn(
                &Error::new("nothing happened that passes the filters")
                    .note("what was there when the trace began gets no line"),
            );
        }
        Ok(output.write(out, |out| timeline.write_text(out), || timeline)?)
    }
}
