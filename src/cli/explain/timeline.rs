//! `kreplay timeline`.

use std::io::Write;

use super::{Question, check_order};
use crate::analysis::Timeline;
use crate::cli::args::{OutputArgs, When};
use crate::cli::source::Source;
use crate::cli::{Failure, warn};
use crate::error::Error;

const EXAMPLES: &str = "\
Examples:
  kreplay timeline incident.jsonl --from 10:40 --to 10:45 -n shop
  kreplay timeline audit.log --people --from -10m
  kreplay timeline audit.log --user admin --tz Europe/Berlin";

/// List what happened, in order, one line each
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    /// Begin here; spelt as for replay --at
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    from: Option<When>,

    /// End here
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    to: Option<When>,

    /// Keep only what people and deploy tools did
    #[arg(long)]
    people: bool,

    /// Keep only what these users, ServiceAccounts or field managers did
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    user: Vec<String>,
}

impl Question for Args {
    fn answer(self, source: Source, output: &OutputArgs, out: &mut dyn Write) -> Result<(), Failure> {
        let source = source.without_shadows();
        let start = self.from.map(|from| source.replay_quietly(from)).transpose()?;
        let timeline = Timeline::new(
            source.filter.clone(),
            start.as_ref().map(|start| start.engine.now()),
            self.people,
            self.user,
        );
        let run = source.replay(self.to, timeline)?;
        start.iter().try_for_each(|start| check_order(start, &run))?;

        let timeline = run.engine.observer();
        if timeline.entries.is_empty() {
            warn(
                &Error::new("nothing happened that passes the filters")
                    .note("what was there when the trace began gets no line"),
            );
        }
        Ok(output.write(out, |out| timeline.write_text(out, &source.clock(&run)), || timeline)?)
    }
}
