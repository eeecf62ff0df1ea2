//! `kreplay verify`.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use super::check_order;
use crate::analysis::{Clock, Hints, Scrutiny, Selection, Severity, Verdict, Verifier};
use crate::cli::args::{When, write_json};
use crate::cli::source::SourceArgs;
use crate::cli::{Failure, warn};
use crate::engine::{Observer, Registry, Replayed};
use crate::error::Result;
use crate::object::{Time, parse_duration};
use crate::store::Filter;
use crate::what_if::{Excerpt, Incident, Survey};

pub(super) const DEFAULT_TOLERANCE: &str = "15s";

const EXAMPLES: &str = "\
Exits with 1 if there is a finding against a controller, unless --fail-on says more.

Examples:
  kreplay verify incident.jsonl
  kreplay verify audit.log -n shop --from 10:45 --fail-on outage
  kreplay verify audit.log --confirm
  kreplay verify audit.log --tolerance 1m --ignore pod-gc,shop/canary-* -o json";

/// Say what broke, which change broke it, and who made that change
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    judgement: JudgementArgs,

    /// Leave out what was over by then; spelt as for replay --at. Earlier causes are still found
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    from: Option<When>,

    /// Stop reading here
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    to: Option<When>,

    /// What makes the exit status 1. Each choice includes those before it
    #[arg(long, value_name = "WHAT", default_value = "findings")]
    fail_on: FailOn,

    /// Also show how fast each controller was, and list the reconcilers of systems that the cluster does not have
    #[arg(long)]
    controllers: bool,

    /// Test each cause that is named, by running the incident again without it
    #[arg(long)]
    confirm: bool,

    /// What to print
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,

    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Text,
    Json,
    Junit,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Findings,
    Outage,
    Problems,
}

#[derive(clap::Args)]
pub(super) struct JudgementArgs {
    /// How late a controller may be, beyond its own delays, and how long an object may be unwell
    #[arg(long, value_name = "DURATION", default_value = DEFAULT_TOLERANCE, value_parser = parse_duration)]
    pub tolerance: Duration,

    /// Leave out a reconciler, a type of finding or symptom, or an object: KIND/NAME or NAMESPACE/NAME, perhaps ending in *
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    pub ignore: Vec<String>,
}

impl JudgementArgs {
    /// All that is not ignored, of the objects that pass `filter`.
    pub fn selection<'a>(&'a self, filter: &'a Filter, clock: &'a Clock) -> Selection<'a> {
        Selection { filter, ignored: &self.ignore, from: Time::default(), clock }
    }

    pub fn verdict(verifier: &Verifier, run: &Replayed<impl Observer>, selection: &Selection<'_>) -> Result<Verdict> {
        verifier.check_namespaces(selection.filter)?;
        let verdict = Verdict::new(verifier, run, selection);
        verdict.warnings.iter().for_each(warn);
        Ok(verdict)
    }
}

impl Args {
    pub(super) fn run(self, registry: Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        let source = self.source.open(registry)?;
        let source = if self.confirm { source.unfocused() } else { source };
        let start = self.from.map(|from| source.replay_quietly(from)).transpose()?;
        let shows_timings = self.controllers || matches!(self.output, Form::Json);
        let scrutiny = if shows_timings { Scrutiny::EveryWrite } else { Scrutiny::LateWrites };
        let run = source.verify(self.to, self.judgement.tolerance, scrutiny, self.confirm.then(Survey::default))?;
        start.iter().try_for_each(|start| check_order(start, &run))?;
        let from = start.map(|start| start.engine.now()).unwrap_or_default();
        let clock = source.clock(&run);
        let selection = Selection { from, ..self.judgement.selection(&source.filter, &clock) };
        let (verifier, survey) = run.engine.observer();
        let mut verdict = JudgementArgs::verdict(verifier, &run, &selection)?;
        if let Some(survey) = survey {
            let reader = |excerpt: Excerpt| source.read_again(self.to, excerpt);
            Incident::new(&run, verifier, survey, &source.registry, &selection, &reader)?
                .confirm(&mut verdict.problems)?;
        }
        let hints = Hints { clock: &clock, end: run.engine.now(), trace: &self.source.trace.as_typed() };
        match self.output {
            Form::Text => verdict.write_text(out, &hints, self.controllers)?,
            Form::Json => write_json(out, &verdict)?,
            Form::Junit => verdict.write_junit(out)?,
        }
        let fails = |problem: &Severity| match self.fail_on {
            FailOn::Findings => false,
            FailOn::Outage => *problem == Severity::Outage,
            FailOn::Problems => true,
        };
        let passes = verdict.findings.is_empty() && !verdict.problems.iter().any(|problem| fails(&problem.severity));
        Ok(if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
