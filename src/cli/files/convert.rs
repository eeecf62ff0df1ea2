//! `kreplay convert`.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::cli::Failure;
use crate::cli::args::{TraceArgs, When, ZoneArgs, warn_about_reading};
use crate::cli::progress::Progress;
use crate::engine::Registry;
use crate::error::Error;
use crate::save::{Conversion, Saver};
use crate::store::Store;
use crate::trace::{Draft, Encoding, Reading};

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

    #[command(flatten)]
    zone: ZoneArgs,

    /// Where to write: a name that ends in .jsonl, .jsonl.zst, .jsonl.gz or .kre, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Hide the contents of Secrets and ConfigMaps, environment values, probes' headers and last-applied copies
    #[arg(long)]
    redact: bool,

    /// Begin here, with the state at that moment: a time, a time of day, 90s after the start, -5m from the end, or an event ('#120')
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, help_heading = "Filters")]
    from: Option<When>,

    /// End here
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, help_heading = "Filters")]
    to: Option<When>,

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
        let [from, to] = [self.from, self.to].map(|when| when.map(|it| it.resolve(&trace, &self.zone.tz)).transpose());
        let Self { out, redact, namespace: namespaces, kind: kinds, .. } = self;
        let conversion = Conversion { from: from?, to: to?, namespaces, kinds, redact };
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
