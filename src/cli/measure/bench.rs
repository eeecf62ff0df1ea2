//! `kreplay bench`.

use std::io::{self, Write};
use std::path::Path;

use super::program;
use crate::analysis::{counted, write_aligned};
use crate::cli::Failure;
use crate::cli::args::{ControllerArgs, OutputArgs, ReconcilerArgs, TraceArgs, warn_about};
use crate::cli::progress::Progress;
use crate::engine::{Registry, Replay};
use crate::error::{Error, Result};
use crate::host::bench::{Cost, Measurement, Stopwatch};
use crate::object::MAX_OBJECT_BYTES;
use crate::scenario::Scenario;
use crate::trace::{files_under, read_text};

const EXAMPLES: &str = "\
A single file that is a scenario is run as one. IDLE counts the calls that planned no write.

Examples:
  kreplay bench incident.jsonl
  kreplay bench load.kre --only services --drive services -o json
  kreplay bench benches/rollout.yaml --runs 100
  kreplay bench scenarios/backup.yaml --controller ./bin/manager";

/// Time a replay or a scenario, and each reconciler in it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("traces", |traces| traces.value_name("TRACE|SCENARIO")))]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    input: TraceArgs,

    /// Run this often, and show the run whose time is the median
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    runs: u32,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    reconcilers: ReconcilerArgs,

    #[command(flatten)]
    controller: ControllerArgs,
}

impl Args {
    pub(super) fn run(self, registry: Registry, out: &mut dyn Write) -> Result<(), Failure> {
        let registry = self.reconcilers.choose(registry)?.without(&self.controller.without)?;
        if let Some(launcher) = self.controller.launcher()? {
            let no_scenario =
                || Error::new("--controller needs one scenario file").help("an outside program cannot replay a trace");
            let scenario = self.input.only_file().and_then(scenario_in).ok_or_else(no_scenario)??;
            let runs = (0..self.runs).map(|_| program::measure(&scenario, &registry, launcher.as_ref()));
            let mut runs = runs.collect::<Result<Vec<_>>>()?;
            runs.sort_by(|a, b| a.total.seconds.total_cmp(&b.total.seconds));
            let median = &runs[runs.len() / 2];
            return Ok(self.output.write(out, |out| program::write_text(out, median), || median)?);
        }
        let mut runs = match self.input.only_file().and_then(scenario_in).transpose()? {
            Some(scenario) => self.time_scenario(&scenario, &registry)?,
            None => self.time_replay(&registry).map_err(|error| self.folder_of_scenarios().unwrap_or(error))?,
        };
        // Memory that one run frees may not be reused by the next.
        let peak_memory_bytes = runs[0].peak_memory_bytes;
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let median = Measurement { peak_memory_bytes, ..runs.swap_remove(runs.len() / 2) };
        Ok(self.output.write(out, |out| write_text(out, &median), || &median)?)
    }

    fn folder_of_scenarios(&self) -> Option<Error> {
        let folder = self.input.only_file()?;
        let scenario = files_under(folder).ok()?.into_iter().find(|file| scenario_in(file).is_some())?;
        let error = Error::new("holds scenarios, which are timed one at a time").at(folder.display());
        Some(error.help(format!("name one, such as {}", scenario.display())))
    }

    fn time_scenario(&self, scenario: &Scenario, registry: &Registry) -> Result<Vec<Measurement>> {
        let (_progress, worked) = Progress::counting("Running", self.runs.into());
        let time = |_| {
            let (stopwatch, registry) = Stopwatch::start(registry.clone());
            let mut simulation = scenario.simulation(&registry)?;
            scenario.run_on(&mut simulation)?;
            let engine = simulation.engine();
            worked(1);
            Ok(stopwatch.stop(engine.observer().len() as u64, engine.activity()))
        };
        (0..self.runs).map(time).collect()
    }

    fn time_replay(&self, registry: &Registry) -> Result<Vec<Measurement>> {
        let trace = self.input.open()?;
        let mut progress = Some(Progress::of_reading(&trace));
        let time = |number| {
            let (stopwatch, registry) = Stopwatch::start(registry.clone());
            let run = Replay::new(&trace, &registry).run()?;
            let measurement = stopwatch.stop(run.reading.events, run.engine.activity());
            if number == self.runs {
                drop(progress.take());
                warn_about(&run);
            }
            Ok(measurement)
        };
        (1..=self.runs).map(time).collect()
    }
}

/// The scenario at `path`, or what is wrong with it. `None` if the file is meant as a trace.
fn scenario_in(path: &Path) -> Option<Result<Scenario>> {
    path.extension().filter(|ending| path.is_file() && (*ending == "yaml" || *ending == "yml"))?;
    let text = read_text(path, MAX_OBJECT_BYTES).ok()?;
    let scenario = Scenario::open(path);
    (scenario.is_ok() || text.lines().any(|line| line.starts_with("steps:"))).then_some(scenario)
}

fn write_text(out: &mut dyn Write, run: &Measurement) -> io::Result<()> {
    let (events, reconciles) = (counted(run.events, "event"), counted(run.reconciles, "reconcile"));
    writeln!(out, "{events} and {reconciles} in {}", duration(run.seconds))?;
    writeln!(out, "{:.0} events and {:.0} reconciles per second", run.events_per_second, run.reconciles_per_second)?;
    if let Some(bytes) = run.peak_memory_bytes {
        writeln!(out, "{} MiB of memory at the peak", bytes >> 20)?;
    }
    if run.reconcilers.is_empty() {
        return Ok(());
    }
    let share = |seconds: f64| format!("{:.0}%", 100.0 * seconds / run.seconds);
    let row = |Cost { name, mode, calls, idle_calls, writes, seconds }: &Cost| {
        let counts = [calls, idle_calls, writes].map(u64::to_string);
        [name.to_string(), mode.clone()]
            .into_iter()
            .chain(counts)
            .chain([duration(*seconds), share(*seconds)])
            .collect()
    };
    let heading = ["RECONCILER", "MODE", "CALLS", "IDLE", "WRITES", "TIME", "SHARE"].map(String::from).to_vec();
    writeln!(out)?;
    write_aligned(out, [heading].into_iter().chain(run.reconcilers.iter().map(row)).collect::<Vec<_>>())?;
    let rest = run.seconds - run.reconcilers.iter().map(|cost| cost.seconds).sum::<f64>();
    writeln!(out, "\nReading, the store and the API server took the other {} ({}).", duration(rest), share(rest))
}

fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.2}ms", seconds * 1e3) } else { format!("{seconds:.2}s") }
}
