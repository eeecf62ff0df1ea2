//! `kreplay why`.

use std::io::Write;
use std::time::Duration;

use super::Question;
use super::verify::DEFAULT_TOLERANCE;
use crate::analysis::{Subject, Why};
use crate::cli::Failure;
use crate::cli::args::{OutputArgs, When};
use crate::cli::source::Source;
use crate::object::parse_duration;

const EXAMPLES: &str = "\
Examples:
  kreplay why svc/cart -n shop incident.jsonl --at 10:42
  kreplay why east:deploy/cart east=a.jsonl west=b.jsonl -o json";

/// Follow an object's state back to the person or outside event that caused it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    /// As kubectl spells it: svc/cart. Without -n it is looked for in every namespace
    object: Subject,

    /// Explain the state at this moment, not at the end; spelt as for replay --at
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    at: Option<When>,

    /// How long an object may be unwell before that counts as a bad spell
    #[arg(long, value_name = "DURATION", default_value = DEFAULT_TOLERANCE, value_parser = parse_duration)]
    tolerance: Duration,
}

impl Question for Args {
    fn answer(self, source: Source, output: &OutputArgs, out: &mut dyn Write) -> Result<(), Failure> {
        let source = source.with_nearby_shadows();
        let run = source.replay(self.at, Why::new(source.locate(self.object)?, self.tolerance))?;
        let (engine, clock) = (&run.engine, source.clock(&run));
        let explanation = engine.observer().explain(engine.store(), &engine.wants(), engine.now(), &clock)?;
        Ok(output.write(out, |out| explanation.write_text(out, &clock), || &explanation)?)
    }
}
