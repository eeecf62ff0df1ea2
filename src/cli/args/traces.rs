//! Which trace to read, and what to say about it afterwards.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::analysis::counted;
use crate::cli::warn;
use crate::display::shell_word;
use crate::engine::{Observer, Replayed};
use crate::error::{Error, Result};
use crate::object::Cluster;
use crate::trace::{Reading, Trace};

#[derive(Args)]
pub(in crate::cli) struct TraceArgs {
    /// Files, folders, or - for standard input. CLUSTER=FILE names a file's cluster
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,

    /// A listing, from `kubectl get -A -o json`, that has the objects which an audit log does not show
    #[arg(long, value_name = "FILE")]
    baseline: Vec<PathBuf>,

    /// Skip and count damaged events, instead of stopping at the first
    #[arg(long)]
    skip_bad: bool,
}

impl TraceArgs {
    #[cfg(feature = "live")]
    pub fn is_given(&self) -> bool {
        !self.traces.is_empty()
    }

    /// The path, if only one is given.
    pub fn only_file(&self) -> Option<&Path> {
        self.traces.first().filter(|_| self.traces.len() == 1).map(PathBuf::as_path)
    }

    /// These arguments, for a command that the user may paste.
    pub fn as_typed(&self) -> String {
        let word = |path: &PathBuf| shell_word(&path.to_string_lossy());
        let baselines = self.baseline.iter().map(|path| format!("--baseline {}", word(path)));
        let words = self.traces.iter().map(word).chain(baselines).chain(self.skip_bad.then(|| "--skip-bad".into()));
        words.collect::<Vec<_>>().join(" ")
    }

    pub fn open(&self) -> Result<Trace> {
        let mut trace = Trace::default().skip_bad(self.skip_bad);
        for (cluster, path) in self.traces.iter().map(|argument| with_cluster(argument)) {
            trace = trace.and(cluster, path)?;
        }
        for (cluster, path) in self.baseline.iter().map(|argument| with_cluster(argument)) {
            trace = trace.baseline(cluster, path)?;
        }
        Ok(trace)
    }
}

/// Reads `[CLUSTER=]FILE`.
fn with_cluster(argument: &Path) -> (Cluster, &Path) {
    match argument.to_str().and_then(|text| text.split_once('=')).filter(|_| !argument.exists()) {
        Some((cluster, path)) => (Cluster::named(cluster), Path::new(path)),
        None => (Cluster::default(), argument),
    }
}

/// Tells what a replay passed over, and what its reconcilers reported.
pub(in crate::cli) fn warn_about<O: Observer>(run: &Replayed<O>) {
    warnings_of(run).for_each(|warning| warn(&warning));
}

pub(in crate::cli) fn warnings_of<O: Observer>(run: &Replayed<O>) -> impl Iterator<Item = Error> {
    passed_over(&run.reading).chain(run.engine.reports().map(Error::new))
}

/// Tells what was passed over in a trace.
pub(in crate::cli) fn warn_about_reading(reading: &Reading) {
    passed_over(reading).for_each(|warning| warn(&warning));
}

fn passed_over(reading: &Reading) -> impl Iterator<Item = Error> {
    let further =
        (reading.further_warnings > 0).then(|| format!("and {}", counted(reading.further_warnings, "more warning")));
    let skipped = (reading.skipped > 0).then(|| format!("skipped {}", counted(reading.skipped, "damaged event")));
    reading.warnings.iter().cloned().chain(further.into_iter().chain(skipped).map(Error::new))
}
