//! Which trace to read, and what to say about it afterwards.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::analysis::counted;
use crate::cli::warn;
use crate::engine::{Observer, Replayed};
use crate::error::{Error, Result};
use crate::object::Cluster;
use crate::trace::Trace;

#[derive(Args)]
pub(in crate::cli) struct TraceArgs {
    /// Files, folders, or - for standard input. CLUSTER=FILE names a file's cluster
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,

    /// Skip and count damaged events, instead of stopping at the first
    #[arg(long)]
    skip_bad: bool,
}

impl TraceArgs {
    pub fn open(&self) -> Result<Trace> {
        let add = |trace: Trace, argument: &PathBuf| {
            let named = argument.to_str().and_then(|text| text.split_once('=')).filter(|_| !argument.exists());
            let (cluster, path) = named.map_or(("", argument.as_path()), |(cluster, path)| (cluster, Path::new(path)));
            trace.and(Cluster::named(cluster), path)
        };
        self.traces.iter().try_fold(Trace::default().skip_bad(self.skip_bad), add)
    }
}

/// Tells what a replay passed over, and what its reconcilers reported.
pub(in crate::cli) fn warn_about<O: Observer>(run: &Replayed<O>) {
    let reading = &run.reading;
    reading.warnings.iter().for_each(warn);
    if reading.further_warnings > 0 {
        warn(&Error::new(format!("and {}", counted(reading.further_warnings, "more warning"))));
    }
    if reading.skipped > 0 {
        warn(&Error::new(format!("skipped {}", counted(reading.skipped, "damaged event"))));
    }
    run.engine.reports().for_each(|report| warn(&Error::new(report)));
}
