//! `kreplay report`.

use std::io::Write;
use std::path::PathBuf;

use super::verify::JudgementArgs;
use crate::analysis::{Lanes, Report, Scrutiny};
use crate::cli::Failure;
use crate::cli::args::warnings_of;
use crate::cli::source::SourceArgs;
use crate::engine::Registry;
use crate::error::Error;
use crate::store::Filter;
use crate::trace::replace_file;

const EXAMPLES: &str = "\
Examples:
  kreplay report incident.jsonl -n shop --out incident.html
  kreplay report audit.log --baseline cluster.json --tolerance 1m --out audit.html";

/// Write one HTML file, with the problems, their causes and a timeline of every object, that works offline
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    /// Where to write it
    #[arg(long, value_name = "FILE.html")]
    out: PathBuf,

    /// Hide ConfigMaps' data, environment values and probes' headers too. Secrets are always hidden
    #[arg(long)]
    redact: bool,

    #[command(flatten)]
    judgement: JudgementArgs,

    #[command(flatten)]
    source: SourceArgs,
}

impl Args {
    pub(super) fn run(self, registry: Registry, out: &mut dyn Write) -> Result<(), Failure> {
        // The ending also keeps a slip of the hand from overwriting the trace.
        if !self.out.extension().is_some_and(|ending| ending == "html" || ending == "htm") {
            return Err(Error::new("a report's name ends in .html").at(self.out.display()).into());
        }
        let source = self.source.open(registry)?;
        let source = if self.redact { source.with_configuration_hidden() } else { source };
        let lanes = (Lanes::new(source.filter.clone()), Lanes::in_reserve(&source.filter));
        let mut run = source.verify(None, self.judgement.tolerance, Scrutiny::LateWrites, Some(lanes))?;
        let (mut lanes, reserve) = run.engine.observer_mut().1.take().expect("the lanes were given");
        let (verifier, _) = run.engine.observer();

        // Kinds and labels only choose lanes: a verdict on some of a problem's objects would blame the wrong one.
        let namespaces = Filter { namespaces: source.filter.namespaces.clone(), ..Filter::default() };
        let clock = source.clock(&run);
        let verdict = JudgementArgs::verdict(verifier, &run, &self.judgement.selection(&namespaces, &clock))?;
        let conclusion = match &namespaces.namespaces[..] {
            [] => verdict.conclusion(),
            chosen => format!("Only in {}: {}", chosen.join(", "), verdict.conclusion()),
        };
        // Only now are the causes known, and a filter may have left them out.
        let source = source.without_shadows();
        let widened = lanes.widen_for(&verdict, reserve).map(|lanes| source.replay_again(lanes)).transpose()?;
        let warnings: Vec<Error> = warnings_of(&run).chain(verdict.warnings.iter().cloned()).collect();
        let report = Report {
            span: (run.start(), run.engine.now()),
            clock: &clock,
            events: run.reading.events,
            conclusion: &conclusion,
            verdict: &verdict,
            lanes: widened.as_ref().map_or(&lanes, |run| run.engine.observer()),
            filter: &source.filter,
            ignored: &self.judgement.ignore,
            warnings: &warnings,
        };
        replace_file(&self.out, |mut file| report.write(&mut file))?;
        Ok(writeln!(out, "{conclusion} Wrote {}.", self.out.display())?)
    }
}
