//! `kreplay verify`.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use crate::analysis::{Verdict, Verifier};
use crate::cli::args::write_json;
use crate::cli::source::SourceArgs;
use crate::cli::{Failure, warn};
use crate::engine::{Observer, Registry, Replayed};
use crate::error::Result;
use crate::object::parse_duration;
use crate::store::Filter;

const EXAMPLES: &str = "\
Exits with 1 if there is a finding. Symptoms alone leave it at 0.

Examples:
  kreplay verify incident.jsonl
  kreplay verify audit.log --tolerance 1m --ignore pod-gc,shop/canary-* -o json";

/// Say which controller fell behind or went wrong, and what users suffered
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    judgement: JudgementArgs,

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

#[derive(clap::Args)]
pub(super) struct JudgementArgs {
    /// How late a controller may be, beyond its own delays, and how long an object may be unwell
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = parse_duration)]
    tolerance: Duration,

    /// Leave out a reconciler, a type of finding or symptom, or an object: KIND/NAME or NAMESPACE/NAME, perhaps ending in *
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    pub ignore: Vec<String>,
}

impl JudgementArgs {
    pub fn verifier(&self) -> Verifier {
        Verifier::new(self.tolerance)
    }

    pub fn verdict(&self, verifier: &Verifier, run: &Replayed<impl Observer>, filter: &Filter) -> Result<Verdict> {
        verifier.check_namespaces(filter)?;
        let verdict = Verdict::new(verifier, run, filter, &self.ignore);
        verdict.warnings.iter().for_each(warn);
        Ok(verdict)
    }
}

impl Args {
    pub(super) fn run(self, registry: Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        let source = self.source.open(registry)?;
        let run = source.replay(None, self.judgement.verifier())?;
        let verdict = self.judgement.verdict(run.engine.observer(), &run, &source.filter)?;
        match self.output {
            Form::Text => verdict.write_text(out)?,
            Form::Json => write_json(out, &verdict)?,
            Form::Junit => verdict.write_junit(out)?,
        }
        Ok(if verdict.findings.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
