//! `kreplay serve` and `kreplay seek`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use super::Failure;
use super::args::{When, warn_about_reading};
use super::notice::announce;
use super::source::SourceArgs;
use crate::engine::Registry;
use crate::live::Destination;
use crate::live::serve::{ServeOptions, Speed, seek};

const SERVE_EXAMPLES: &str = "\
Examples:
  kreplay serve incident.kre --at 10:42 --kubeconfig-out past.yaml
  kreplay serve incident.kre --speed 60 --kubeconfig-out past.yaml
  kreplay serve --writable --kubeconfig-out sim.yaml
  kreplay serve --writable --at 2026-03-01T00:00:00Z --speed 0 --kubeconfig-out sim.yaml
  kreplay serve incident.kre --at 10:42 --writable --without endpoint-slices \\
      --trace-out run.jsonl --kubeconfig-out sim.yaml";

const SEEK_EXAMPLES: &str = "\
Examples:
  kreplay seek 10:45 --kubeconfig past.yaml
  kreplay seek 0s --speed 10 --kubeconfig past.yaml
  kreplay seek now+1h --kubeconfig sim.yaml
  kreplay seek --speed 0 --kubeconfig past.yaml";

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Serve(Box<ServeArgs>),
    Seek(SeekArgs),
}

/// Serve a trace, or a simulation, as a Kubernetes API for kubectl and controllers, until Ctrl-C
#[derive(clap::Args)]
#[command(after_help = SERVE_EXAMPLES)]
#[command(mut_arg("traces", |traces| traces.required(false).required_unless_present("writable")))]
pub(super) struct ServeArgs {
    /// Where to write the kubeconfig that leads to this server. It is removed at the end
    #[arg(long, value_name = "FILE")]
    kubeconfig_out: PathBuf,

    /// Begin at 2026-03-01T10:42:07Z, a time of day (10:42:07), 90s after the start, -5m from the end, or an event ('#120').
    /// By default at the trace's end or, if it is played, at its start. Without a trace it takes a date, and is by default now
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    at: Option<When>,

    /// Let time pass this many times as fast as it does. By default a trace is paused, and --writable has 1
    #[arg(long, value_name = "FACTOR")]
    speed: Option<Speed>,

    /// Take writes, and let the reconcilers drive. Without a trace the cluster starts empty
    #[arg(long, conflicts_with_all = ["namespace", "kind", "selector"])]
    writable: bool,

    /// Save the run in this new file, which ends in .jsonl, .jsonl.zst, .jsonl.gz or .kre
    #[arg(long, value_name = "FILE", requires = "writable")]
    trace_out: Option<PathBuf>,

    /// Serve the data of recorded Secrets, and save that of all Secrets
    #[arg(long)]
    secret_data: bool,

    #[command(flatten)]
    source: SourceArgs,

    /// Leave out these reconcilers or families, for an outside program to take their place
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Reconcilers")]
    without: Vec<String>,
}

/// Move a running `kreplay serve` to another moment, or change its speed, and print its time
#[derive(clap::Args)]
#[command(after_help = SEEK_EXAMPLES)]
pub(super) struct SeekArgs {
    /// 2026-03-01T10:42:07Z, a time of day in UTC (10:42:07), an offset from the start (90s) or from now (now+5m), or an event ('#120').
    /// A writable cluster moves only ahead, and does all that falls due on the way
    #[arg(value_name = "TIME")]
    at: Option<String>,

    /// Let time pass this many times as fast as it does; 0 pauses
    #[arg(long, value_name = "FACTOR")]
    speed: Option<Speed>,

    /// The file that the server wrote
    #[arg(long, value_name = "FILE")]
    kubeconfig: PathBuf,
}

impl Command {
    pub fn run(self, registry: Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        match self {
            Self::Serve(args) => args.options(registry)?.run::<Failure>(&warn_about_reading, &announce)?,
            Self::Seek(args) => writeln!(out, "{}", seek(&args.kubeconfig, args.at, args.speed)?)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl ServeArgs {
    fn options(self, registry: Registry) -> Result<ServeOptions, Failure> {
        let SourceArgs { trace, zone, filter, reconcilers } = self.source;
        let trace = trace.is_given().then(|| trace.open()).transpose()?;
        let resolve = |when: When| match &trace {
            Some(trace) => when.resolve(trace, &zone.tz),
            None => when.without_trace(&zone.tz),
        };
        Ok(ServeOptions {
            registry: reconcilers.choose(registry)?.without(&self.without)?,
            at: self.at.map(resolve).transpose()?,
            trace,
            speed: self.speed,
            writable: self.writable,
            filter: filter.filter(),
            secret_data: self.secret_data,
            kubeconfig: self.kubeconfig_out,
            trace_out: self.trace_out.map(|path| Destination::new(path, None, None)).transpose()?,
        })
    }
}
