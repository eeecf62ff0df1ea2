//! `kreplay generate`.

use std::path::PathBuf;

use clap::{ValueEnum, value_parser};

use crate::cli::files::write_trace;
use crate::cli::progress::Progress;
use crate::cli::{Failure, warn};
use crate::engine::Registry;
use crate::error::Error;
use crate::load::{Load, LoadActivity};
use crate::trace::Encoding;

const EXAMPLES: &str = "\
The trace begins with a list of a healthy cluster. The same arguments give the same bytes.
With --services, or with fewer than 30 pods, it has StatefulSets, DaemonSets and CronJobs only if they are asked for.

Examples:
  kreplay generate --pods 1500 --events 100000 --out load.jsonl.zst
  kreplay generate --pods 150000 --events 1000000 --seed 7 --out largest.kre
  kreplay generate --pods 30 --activity flaps --events 300 --out - | kreplay bench -";

/// Write a trace of any size from the simulator: rollouts, flaps, scaling, Jobs, evictions and the loss of nodes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    /// How many pods the cluster has at the start
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pods: u32,

    /// How many events the trace has, its first list included
    #[arg(long, value_name = "N")]
    events: u64,

    /// Where to write: a name that ends in .jsonl, .jsonl.zst, .jsonl.gz or .kre, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Decides what happens, and every name, uid and address
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    /// How many Services, each with a Deployment, share the pods [default: one for 15 pods]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=60_000))]
    services: Option<u32>,

    /// How many StatefulSets there are, each with three of the pods, their claims and a budget [default: one for 150 pods]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=60_000))]
    stateful_sets: Option<u32>,

    /// How many DaemonSets there are, each with one of the pods on every node [default: one, unless --nodes is given]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=1_000))]
    daemon_sets: Option<u32>,

    /// How many CronJobs there are, each with a run in ten minutes [default: one for 150 pods]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=60_000))]
    cron_jobs: Option<u32>,

    /// How many nodes there are [default: one for 30 pods]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(3..=60_000))]
    nodes: Option<u32>,

    /// How many namespaces the Services are in [default: one for 1,500 pods]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=60_000))]
    namespaces: Option<u32>,

    /// Write an audit log with bodies, and with reads and updates of Leases between the writes
    #[arg(long)]
    audit: bool,

    /// Let only these things happen
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    activity: Vec<LoadActivity>,
}

impl Args {
    pub(super) fn run(self, registry: Registry) -> Result<(), Failure> {
        let usual = Load::of(self.pods, self.events);
        let unless_shared = |usual: u32| if self.services.is_some() { 0 } else { usual };
        let load = Load {
            stateful_sets: self.stateful_sets.unwrap_or(unless_shared(usual.stateful_sets)),
            daemon_sets: self.daemon_sets.or(self.nodes.and(Some(0))).unwrap_or(unless_shared(usual.daemon_sets)),
            cron_jobs: self.cron_jobs.unwrap_or(unless_shared(usual.cron_jobs)),
            services: self.services.unwrap_or(usual.services.min(60_000)),
            nodes: self.nodes.unwrap_or(usual.nodes),
            namespaces: self.namespaces.unwrap_or(usual.namespaces),
            activities: self.activity,
            seed: self.seed,
            is_audit: self.audit,
            ..usual
        };
        let left = u64::from(load.pods).saturating_sub(load.pods_of_sets());
        if u64::from(load.services) > left {
            let error = Error::new(format!("{} Services cannot share {left} pods", load.services));
            let taken = (load.pods_of_sets() > 0).then(|| format!("the sets need {} pods", load.pods_of_sets()));
            return Err(taken.into_iter().fold(error, Error::note).help("give each Service at least one pod").into());
        }
        if let Some(activity) = load.impossible_activity().and_then(|activity| activity.to_possible_value()) {
            let error = Error::new(format!("the cluster has nothing for the activity {}", activity.get_name()));
            return Err(error.help("add --stateful-sets, --daemon-sets or --cron-jobs").into());
        }
        let mut events = 0;
        write_trace(&self.out, Encoding::of(&self.out)?, &registry, |saver| {
            let (_progress, worked) = Progress::counting("Generating", load.work());
            load.generate(registry.clone(), saver, worked).map(|written| events = written)
        })?;
        if events > load.events {
            let warning = Error::new(format!("the first list alone has {events} events, so nothing happens after it"));
            warn(&warning.help("raise --events, or lower --pods"));
        }
        Ok(())
    }
}
