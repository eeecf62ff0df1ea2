//! `kreplay convert`.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::cli::Failure;
use crate::cli::args::{TraceArgs, warn_about_reading};
use crate::cli::progress::Progress;
use crate::engine::Registry;
use crate::error::Error;
use crate::store::{Conversion, Saver, Store};
use crate::trace::{Draft, Encoding, Moment, Reading};

const EXAMPLES: &str = "\
Examples:
  kreplay convert audit.log --baseline cluster.json --out incident.kre
  kreplay convert incident.kre --from 10:40 --to 10:50 -n shop --redact --out shop.jsonl.zst";

/// Save any trace, or a part of it, as JSON lines or a native log
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    trace: TraceArgs,

    /// Where to write: a name that ends in .jsonl, .jsonl.zst, .jsonl.gz or .kre, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Hide the contents of Secrets and ConfigMaps, environment values, probes' headers and last-applied copies
    #[arg(long)]
    redact: bool,

    /// Begin here, with the state at that moment: a time, a time of day in UTC, an offset (90s) or an event ('#120')
    #[arg(long, value_name = "TIME", help_heading = "Filters")]
    from: Option<Moment>,

    /// End here
    #[arg(long, value_name = "TIME", help_heading = "Filters")]
    to: Option<Moment>,

    /// Only objects in these namespaces
    #[arg(short, long, value_delimiter = ',', help_heading = "Filters")]
    namespace: Vec<String>,

    /// Only these kinds, spelt as for kubectl: pods,svc
    #[arg(long, value_delimiter = ',', help_heading = "Filters")]
    kind: Vec<String>,
}

impl Args {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        let (encoding, trace) = (Encoding::of(&self.out)?, self.trace.open()?);
        let Self { out, redact, from, to, namespace: namespaces, kind: kinds, .. } = self;
        let conversion = Conversion { from, to, namespaces, kinds, redact };
        let mut reading = Reading::default();
        let state = write_trace(&out, encoding, registry, |saver| {
            let _progress = Progress::of_reading(&trace);
            conversion.run(&trace, saver).map(|read| reading = read)
        })?;
        warn_about_reading(&reading);
        if state.kinds().next().is_none() {
            crate::cli::warn(&Error::new("no object was written").help("check -n, --kind, --from and --to"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Replaces the file `out`, or for `-` prints, with what `fill` saves. Returns the state at the trace's end.
pub(in crate::cli) fn write_trace(
    out: &Path,
    encoding: Encoding,
    registry: &Registry,
    fill: impl FnOnce(&mut Saver) -> Result<(), Failure>,
) -> Result<Store, Failure> {
    let (draft, sink): (_, Box<dyn io::Write>) = if out == Path::new("-") {
        (None, Box::new(io::stdout().lock()))
    } else {
        let (draft, file) = Draft::of(out)?;
        (Some(draft), Box::new(file))
    };
    let mut saver = Saver::new(encoding, sink, registry.markers())?;
    fill(&mut saver)?;
    let state = saver.finish()?;
    draft.map(Draft::finish).transpose()?;
    Ok(state)
}
