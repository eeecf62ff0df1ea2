//! `kreplay test`.
#![expect(clippy::disallowed_methods, reason = "scenarios are timed")]

use std::io::Write;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::ValueEnum;

use super::case::{Case, SnapshotChecker, Status};
use super::repeat::repeat;
use super::{junit, scenario_files, text};
use crate::cli::args::ControllerArgs;
use crate::cli::{BAD_INPUT, Failure, warn};
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::host::parallel::in_order;
use crate::object::Set;
use crate::save::Saver;
use crate::scenario::{Scenario, TestResult, TestRun, unused_snapshots};
use crate::trace::replace_file;
use crate::trace::{Encoding, Event, Origin};

const EXAMPLES: &str = "\
Examples:
  kreplay test
  kreplay test scenarios/pods --update
  kreplay test scenarios/pods/rollback.yaml --trace-out run.jsonl
  kreplay test scenarios --controller './bin/manager --leader-elect=false' --repeat 5
  kreplay test scenarios --against ./kubeconfig --jobs 8 -o junit";

/// Run scenario files, in simulation or on a real cluster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    /// Scenario files, and folders of them
    #[arg(value_name = "PATH", default_value = "scenarios")]
    paths: Vec<PathBuf>,

    /// Write the snapshots that are missing or have changed
    #[arg(short, long)]
    update: bool,

    /// What to print
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,

    /// Save the run of one scenario as a trace, even if it fails: .jsonl, .jsonl.zst, .jsonl.gz or .kre
    #[arg(long, value_name = "FILE")]
    trace_out: Option<PathBuf>,

    /// Run this many scenarios at a time
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,

    /// Run each scenario this often, and fail one whose runs differ
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,

    /// Print the JSON Schema of scenario files, and run nothing
    #[arg(long, exclusive = true)]
    schema: bool,

    #[command(flatten)]
    controller: ControllerArgs,

    #[cfg(feature = "live")]
    #[command(flatten)]
    real: RealArgs,
}

#[cfg(feature = "live")]
#[derive(clap::Args)]
#[command(next_help_heading = "Real cluster")]
struct RealArgs {
    /// Run on the current context of this kubeconfig, each scenario in a new namespace that is then removed
    #[arg(long, value_name = "KUBECONFIG", group = "real-time", conflicts_with_all = ["update", "without"])]
    against: Option<PathBuf>,

    /// Skip a scenario whose `wait` steps add up to more than this
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = crate::object::parse_duration)]
    #[arg(requires = "against")]
    max_wait: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    /// A line for each scenario, and what went wrong
    Text,
    /// JUnit XML, for CI
    Junit,
}

impl Args {
    pub fn run(self, registry: &Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        if self.schema {
            out.write_all(Scenario::schema().as_bytes())?;
            return Ok(ExitCode::SUCCESS);
        }
        let files = self.files()?;
        #[cfg(feature = "live")]
        if let Some(kubeconfig) = &self.real.against {
            use crate::live::target::{Limits, RealCluster};
            let patience = self.controller.timeout.unwrap_or(Duration::from_secs(30));
            let limits = Limits { patience, waiting: self.real.max_wait };
            let cluster = RealCluster::connect(kubeconfig, limits)?;
            let status = self.test(&files, registry, &|scenario| cluster.run(scenario), out);
            cluster.finish().iter().for_each(warn);
            return status;
        }
        let (registry, launcher) = (&registry.clone().without(&self.controller.without)?, self.controller.launcher()?);
        let run = |scenario: &Scenario| match &launcher {
            Some(launcher) => scenario.test_with(registry, launcher.as_ref()),
            None => scenario.run_as_test(registry, self.trace_out.is_some()),
        };
        let status = self.test(&files, registry, &run, out)?;
        self.warn_of_unused_snapshots()?;
        Ok(status)
    }

    fn warn_of_unused_snapshots(&self) -> Result<()> {
        let here = std::env::current_dir().unwrap_or_default();
        let folders = self.paths.iter().filter(|path| path.is_dir());
        let unused = folders.map(|folder| unused_snapshots(folder)).collect::<Result<Vec<_>>>()?;
        for file in unused.iter().flatten().collect::<Set<_>>() {
            let warning = Error::new("no scenario takes this snapshot").help("delete it, unless a test in Rust does");
            warn(&warning.at(file.strip_prefix(&here).unwrap_or(file).display()));
        }
        Ok(())
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let files = scenario_files(&self.paths)?;
        match self.trace_out.as_deref() {
            Some(_) if files.len() > 1 => {
                let error = Error::new(format!("--trace-out saves one run, and there are {} scenarios", files.len()));
                Err(error.help("name one file"))
            }
            Some(path) if path == Path::new("-") => Err(Error::new("--trace-out needs a file, as results are printed")),
            path => path.map(Encoding::of).transpose().map(|_| files),
        }
    }

    fn test<'a>(
        &self,
        files: &'a [PathBuf],
        registry: &Registry,
        run: &Run<'_>,
        out: &mut dyn Write,
    ) -> Result<ExitCode, Failure> {
        let start = Instant::now();
        let (mut checker, mut cases) = (SnapshotChecker::new(self.update), Vec::new());
        let attempt = |(): &(), path: &'a PathBuf| {
            let start = Instant::now();
            let outcome = Scenario::open(path)
                .map(|scenario| (scenario.name().to_owned(), repeat(self.repeat, || run(&scenario))));
            (path, outcome, start.elapsed())
        };
        let mut conclude = |(path, outcome, time): (&PathBuf, Result<(String, TestRun)>, Duration)| {
            if let (Some(file), Ok((_, test_run))) = (&self.trace_out, &outcome) {
                save(test_run, file, registry)?;
            }
            let case = checker.case(path, outcome, time);
            if self.output == Form::Text {
                text::write_case(out, &case)?;
            }
            cases.push(case);
            Ok::<(), Failure>(())
        };
        let stop = |attempt| conclude(attempt).map_or_else(ControlFlow::Break, ControlFlow::Continue);
        in_order(files.iter(), self.jobs, &(), attempt, stop)?.map_or(Ok(()), Err)?;
        match self.output {
            Form::Text => text::write_summary(out, &cases, start.elapsed())?,
            Form::Junit => junit::write(out, &cases, start.elapsed())?,
        }
        out.flush()?;
        Ok(exit_status(&cases))
    }
}

type Run<'a> = dyn Fn(&Scenario) -> TestRun + Sync + 'a;

fn save(test_run: &TestRun, path: &Path, registry: &Registry) -> Result<()> {
    if test_run.events.is_empty() || matches!(test_run.result, TestResult::Skipped(_)) {
        warn(&Error::new("not written, as the scenario did not run").at(path.display()));
        return Ok(());
    }
    let encoding = Encoding::of(path)?;
    replace_file(path, |file| {
        let mut saver = Saver::new(encoding, Box::new(file), registry.markers())?;
        // What the run knew to be complete is a fact of the trace, and not left for its reader to infer.
        test_run
            .events
            .iter()
            .try_for_each(|event| saver.save(&Event { origin: Origin::Recorded, ..event.clone() }))?;
        saver.finish().map(drop)
    })
}

fn exit_status(cases: &[Case]) -> ExitCode {
    let any = |status| cases.iter().any(|case| case.status == status);
    if cases.iter().all(|case| case.status == Status::Skipped) {
        warn(&Error::new("every scenario was skipped, so nothing was checked"));
    }
    if any(Status::Unreadable) { ExitCode::from(BAD_INPUT) } else { ExitCode::from(u8::from(any(Status::Failed))) }
}
