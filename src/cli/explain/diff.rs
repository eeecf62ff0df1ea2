//! `kreplay diff`.

use std::io::Write;

use super::{Question, check_order};
use crate::analysis::Difference;
use crate::cli::Failure;
use crate::cli::args::{OutputArgs, When};
use crate::cli::source::Source;

const EXAMPLES: &str = "\
Examples:
  kreplay diff incident.jsonl --from 10:40 --to 10:45 -n shop --kind deploy,svc
  kreplay diff incident.kre --from '#120' -o json";

/// Show what was added, changed and removed between two moments
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    /// The earlier moment; spelt as for replay --at
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    from: When,

    /// The later moment; by default the end
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    to: Option<When>,
}

impl Question for Args {
    fn answer(self, source: Source, output: &OutputArgs, out: &mut dyn Write) -> Result<(), Failure> {
        let source = source.without_shadows();
        let (earlier, later) = (source.replay_quietly(self.from)?, source.state_at(self.to)?);
        check_order(&earlier, &later)?;
        let difference = Difference::between(earlier.engine.store(), later.engine.store(), &source.filter);
        Ok(output.write(out, |out| difference.write_text(out), || &difference)?)
    }
}
