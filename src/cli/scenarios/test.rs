//! `kreplay test`.
#![expect(clippy::disallowed_methods, reason = "scenarios are timed, and run side by side")]

use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use clap::ValueEnum;

use super::case::{Case, Judge, Status};
use super::{junit, text};
use crate::cli::{BAD_INPUT, Failure, warn};
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::object::Set;
use crate::scenario::{Scenario, Trial, Verdict};
use crate::store::Saver;
use crate::trace::replace_file;
use crate::trace::{Encoding, Event, Origin};

const EXAMPLES: &str = "\
Examples:
  kreplay test
  kreplay test scenarios/pods --update
  kreplay test scenarios/pods/rollback.yaml --trace-out run.jsonl
  kreplay test scenarios --against ./kubeconfig --jobs 8 -o junit";

/// CEL is parsed by recursion, for which a thread's default stack is too small.
const STACK_BYTES: usize = 64 << 20;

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

    /// Print the JSON Schema of scenario files, and run nothing
    #[arg(long, exclusive = true)]
    schema: bool,

    #[cfg(feature = "live")]
    #[command(flatten)]
    real: RealArgs,
}

#[cfg(feature = "live")]
#[derive(clap::Args)]
#[command(next_help_heading = "Real cluster")]
struct RealArgs {
    /// Run on the current context of this kubeconfig, each scenario in a new namespace that is then removed
    #[arg(long, value_name = "KUBECONFIG", conflicts_with = "update")]
    against: Option<PathBuf>,

    /// How long an expectation may take to come true
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = crate::object::parse_duration)]
    #[arg(requires = "against")]
    timeout: Duration,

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
            let limits = Limits { patience: self.real.timeout, waiting: self.real.max_wait };
            let cluster = RealCluster::connect(kubeconfig, limits)?;
            let status = self.test(&files, registry, &|scenario| cluster.run(scenario), out);
            cluster.finish().iter().for_each(warn);
            return status;
        }
        self.test(&files, registry, &|scenario| scenario.try_out(registry), out)
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let (mut files, mut seen) = (Vec::new(), Set::default());
        for path in &self.paths {
            let found = match path.metadata() {
                Ok(metadata) if metadata.is_dir() => Scenario::files_in(path)?,
                Ok(_) => vec![path.clone()],
                Err(_) => return Err(Error::new("no such file or folder").at(path.display())),
            };
            if found.is_empty() {
                let error = Error::new("holds no scenario").at(path.display());
                return Err(error.help("a scenario is a .yaml file with `name` and `steps`"));
            }
            files.extend(found.into_iter().filter(|file| seen.insert(file.canonicalize().unwrap_or(file.clone()))));
        }
        match self.trace_out.as_deref() {
            Some(_) if files.len() > 1 => {
                let error = Error::new(format!("--trace-out saves one run, and there are {} scenarios", files.len()));
                Err(error.help("name one file"))
            }
            Some(path) if path == Path::new("-") => Err(Error::new("--trace-out needs a file, as results are printed")),
            path => path.map(Encoding::of).transpose().map(|_| files),
        }
    }

    fn test(
        &self,
        files: &[PathBuf],
        registry: &Registry,
        run: &Run<'_>,
        out: &mut dyn Write,
    ) -> Result<ExitCode, Failure> {
        let start = Instant::now();
        let (mut judge, mut cases) = (Judge::new(self.update), Vec::new());
        in_order(files, self.jobs, run, |path, attempt| {
            if let (Some(file), Ok((_, trial))) = (&self.trace_out, &attempt.outcome) {
                save(trial, file, registry)?;
            }
            let case = judge.judge(path, attempt.outcome, attempt.time);
            if self.output == Form::Text {
                text::write_case(out, &case)?;
            }
            cases.push(case);
            Ok(())
        })?;
        match self.output {
            Form::Text => text::write_summary(out, &cases, start.elapsed())?,
            Form::Junit => junit::write(out, &cases, start.elapsed())?,
        }
        out.flush()?;
        Ok(exit_status(&cases))
    }
}

type Run<'a> = dyn Fn(&Scenario) -> Trial + Sync + 'a;

struct Attempt {
    /// The scenario's name and what came of it, unless the file is no scenario.
    outcome: Result<(String, Trial)>,
    time: Duration,
}

/// Runs `jobs` files at a time, and hands them to `done` in the order given.
fn in_order(
    files: &[PathBuf],
    jobs: NonZeroUsize,
    run: &Run<'_>,
    mut done: impl FnMut(&Path, Attempt) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let next = &AtomicUsize::new(0);
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in vec![sender; jobs.get().min(files.len())] {
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                loop {
                    let (index, start) = (next.fetch_add(1, Ordering::Relaxed), Instant::now());
                    let Some(path) = files.get(index) else { return };
                    let outcome = Scenario::open(path).map(|scenario| (scenario.name().to_owned(), run(&scenario)));
                    if sender.send((index, Attempt { outcome, time: start.elapsed() })).is_err() {
                        return;
                    }
                }
            })?;
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (index, attempt) in receiver {
            early.insert(index, attempt);
            while let Some(attempt) = early.remove(&due) {
                done(&files[due], attempt)?;
                due += 1;
            }
        }
        Ok(())
    })
}

fn save(trial: &Trial, path: &Path, registry: &Registry) -> Result<()> {
    if trial.events.is_empty() || matches!(trial.verdict, Verdict::Skipped(_)) {
        warn(&Error::new("not written, as the scenario did not run").at(path.display()));
        return Ok(());
    }
    let encoding = Encoding::of(path)?;
    replace_file(path, |file| {
        let mut saver = Saver::new(encoding, Box::new(file), registry.markers())?;
        // What the run knew to be complete is a fact of the trace, and not left for its reader to infer.
        trial.events.iter().try_for_each(|event| saver.save(&Event { origin: Origin::Recorded, ..event.clone() }))?;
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
