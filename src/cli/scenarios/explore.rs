//! `kreplay explore`.
#![expect(clippy::disallowed_methods, reason = "`--for` and the summary go by the wall clock")]

use std::io::Write;
use std::iter::StepBy;
use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::ValueEnum;

use super::explored::{self, Explored, Outcome};
use super::scenario_files;
use crate::cli::args::{ControllerArgs, setting};
use crate::cli::progress::Progress;
use crate::cli::{BAD_INPUT, Failure};
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::explore::{Counterexample, Exploration, Explorer, ProgramExplorer, SeedResult};
use crate::host::parallel::{in_order, on_large_stack};
use crate::object::parse_duration;
use crate::scenario::Scenario;
use crate::scenario::program::Launcher;
use crate::trace::replace_file;

const EXAMPLES: &str = "\
Examples:
  kreplay explore scenarios/pods/rolling-update.yaml
  kreplay explore scenarios/services --seeds 10000 --on endpoints
  kreplay explore cart.yaml --for 10m --shard 3/20
  kreplay explore backup.yaml --controller 'kopf run --standalone -A operator.py'
  kreplay test failures/cart-seed-17.yaml";

const DEFAULT_SEEDS: u64 = 1000;

type Seeds = StepBy<Range<u64>>;

/// Run scenarios under seeded faults, and shrink the first run that goes wrong
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    /// Scenario files, and folders of them
    #[arg(value_name = "SCENARIO", required = true)]
    paths: Vec<PathBuf>,

    /// How many seeds to try on each scenario, over all shards [default: 1000, or with --controller one for each
    /// fault; no limit with --for]
    #[arg(long, value_name = "N")]
    seeds: Option<NonZeroU64>,

    /// The seed to begin with
    #[arg(long, value_name = "SEED", default_value = "0")]
    first_seed: u64,

    /// Stop each scenario after this much real time
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_duration)]
    time: Option<Duration>,

    /// Take only the seeds that leave the remainder I when divided by N
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: Shard,

    /// Make this many runs at a time; the result is the same for any number [default: one for each core, or 1
    /// with --controller]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Let faults strike only these reconcilers or families
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "controller")]
    on: Vec<String>,

    /// Give a reconciler a setting
    #[arg(long, value_name = "RECONCILER.KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,

    /// Where a run that goes wrong is saved as a scenario
    #[arg(long, value_name = "FOLDER", default_value = "failures")]
    save_in: PathBuf,

    /// What to print
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,

    #[command(flatten)]
    controller: ControllerArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    /// A line for each scenario, the story of each failure, and how often each fault struck
    Text,
    /// The same as one JSON object
    Json,
}

#[derive(Clone, Copy)]
struct Shard {
    index: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(index, count): (&str, &str)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? });
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.index < shard.count);
        shard.ok_or("write I/N with I from 0 to N-1, such as 0/4")
    }
}

impl Args {
    pub fn run(self, registry: &Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        if self.seeds(DEFAULT_SEEDS, u64::MAX).next().is_none() {
            return Err(Error::new("this shard has no seed").help("give more --seeds than there are shards").into());
        }
        let (mut all, launcher) = (Vec::new(), self.controller.launcher()?);
        for path in scenario_files(&self.paths)? {
            let start = Instant::now();
            let outcome = on_large_stack(|| self.explore(&path, registry, launcher.as_deref()))?
                .unwrap_or_else(Outcome::Unusable);
            all.push(Explored { path, outcome, time: start.elapsed() });
            if self.output == Form::Text {
                explored::write_one(out, &all[all.len() - 1], &self.controller.repeated())?;
            }
        }
        match self.output {
            Form::Text => explored::write_summary(out, &all)?,
            Form::Json => explored::write_json(out, &all)?,
        }
        if all.iter().all(|explored| matches!(explored.outcome, Outcome::ListsFaults)) {
            return Err(Error::new("nothing was explored")
                .help("run a scenario that lists faults with `kreplay test`")
                .into());
        }
        let status = |explored: &Explored| match &explored.outcome {
            Outcome::Unusable(_) => BAD_INPUT,
            Outcome::Broken(_) | Outcome::Explored { saved: Some(_), .. } => 1,
            _ => 0,
        };
        Ok(all.iter().map(status).max().unwrap_or(0).into())
    }

    /// This shard's seeds below `end`. Without --seeds or --for, all shards together have the `usual` number.
    fn seeds(&self, usual: u64, end: u64) -> Seeds {
        let count = self.seeds.map_or(if self.time.is_some() { u64::MAX } else { usual }, NonZeroU64::get);
        let Shard { index, count: shards } = self.shard;
        let skipped = ((u128::from(index) + u128::from(shards - self.first_seed % shards)) % u128::from(shards)) as u64;
        (self.first_seed.saturating_add(skipped)..self.first_seed.saturating_add(count).min(end))
            .step_by(shards as usize)
    }

    fn explore(&self, path: &Path, registry: &Registry, launcher: Option<&dyn Launcher>) -> Result<Outcome> {
        let mut scenario = Scenario::open(path)?;
        if scenario.lists_faults() {
            return Ok(Outcome::ListsFaults);
        }
        self.set.iter().for_each(|(name, value)| scenario.set(name, value));
        scenario.leave_out(&self.controller.without);
        let outcome = match launcher {
            None => Explorer::new(&scenario, registry, &self.on)?.map(|explorer| {
                let jobs = self.jobs.or_else(|| thread::available_parallelism().ok());
                let seeds = self.seeds(DEFAULT_SEEDS, u64::MAX);
                self.try_seeds(path, seeds, jobs, &explorer, Explorer::run, |result| explorer.shrunk(result))
            }),
            // Two copies of a program may want the same port, so several jobs have to be asked for.
            Some(launcher) => ProgramExplorer::new(&scenario, registry, launcher)?.map(|explorer| {
                let (singles, all) = explorer.seeds();
                let seeds = self.seeds(singles.saturating_sub(self.first_seed).max(1), all);
                self.try_seeds(path, seeds, self.jobs, &explorer, ProgramExplorer::run, |result| result)
            }),
        };
        outcome.unwrap_or_else(|error| Ok(Outcome::Broken(error)))
    }

    /// Each result is put through `finish` when its turn has come.
    fn try_seeds<E: Clone + Send>(
        &self,
        path: &Path,
        seeds: Seeds,
        jobs: Option<NonZeroUsize>,
        explorer: &E,
        run: impl Fn(&E, u64) -> Result<SeedResult> + Sync,
        finish: impl Fn(SeedResult) -> SeedResult,
    ) -> Result<Outcome> {
        let (start, mut exploration) = (Instant::now(), Exploration::default());
        let (progress, runs) = self.progress(start, seeds.size_hint().0);
        let is_in_time =
            |(number, _): &(usize, u64)| *number == 0 || self.time.is_none_or(|time| start.elapsed() < time);
        let seeds = seeds.enumerate().take_while(is_in_time).map(|(_, seed)| seed);
        let stop = in_order(seeds, jobs.unwrap_or(NonZeroUsize::MIN), explorer, run, |result| {
            runs.fetch_add(1, Relaxed);
            match result.map(|result| exploration.add(finish(result))) {
                Ok(false) => ControlFlow::Continue(()),
                outcome => ControlFlow::Break(outcome.err()),
            }
        });
        drop(progress);
        if let Some(panic) = stop.map_err(Error::new)?.flatten() {
            return Ok(Outcome::Broken(panic));
        }
        let saved = exploration.failure.as_ref().map(|failure| self.save(failure, path)).transpose()?;
        Ok(Outcome::Explored { exploration: exploration.into(), saved })
    }

    /// A bar that follows the counter of runs or the clock, whichever is nearer its end.
    fn progress(&self, start: Instant, seeds: usize) -> (Progress, Arc<AtomicU64>) {
        const FULL: f64 = 1000.0;
        let (runs, time) = (Arc::new(AtomicU64::new(0)), self.time);
        let counter = Arc::clone(&runs);
        let done = move || {
            let by_time = time.map_or(0.0, |time| start.elapsed().div_duration_f64(time));
            (by_time.max(counter.load(Relaxed) as f64 / seeds as f64) * FULL) as u64
        };
        (Progress::show("Exploring", FULL as u64, done), runs)
    }

    /// A file that is there already is kept, unless it says the same.
    fn save(&self, failure: &Counterexample, scenario: &Path) -> Result<PathBuf> {
        fs::create_dir_all(&self.save_in).map_err(|error| Error::new(error).at(self.save_in.display()))?;
        let (text, stem) = (failure.scenario(&self.save_in), scenario.file_stem().unwrap_or_default().display());
        let mut path = self.save_in.join(format!("{stem}-seed-{}.yaml", failure.seed));
        for copy in 2.. {
            if !fs::read(&path).is_ok_and(|present| present != text.as_bytes()) {
                break;
            }
            path.set_file_name(format!("{stem}-seed-{}-{copy}.yaml", failure.seed));
        }
        replace_file(&path, |mut file| file.write_all(text.as_bytes())).map(|()| path)
    }
}
