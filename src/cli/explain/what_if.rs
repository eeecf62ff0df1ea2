//! `kreplay what-if`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::verify::JudgementArgs;
use crate::analysis::{Hints, Scrutiny, Subject};
use crate::cli::Failure;
use crate::cli::args::{OutputArgs, When};
use crate::cli::source::SourceArgs;
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::scenario::load_manifests;
use crate::trace::replace_file;
use crate::what_if::{Excerpt, Fix, Incident, Question, Survey};

const EXAMPLES: &str = "\
Examples:
  kreplay what-if catalog.log -n catalog --without configmap/addresses@11:47:21  # was it this edit?
  kreplay what-if catalog.log --apply fix.yaml --at 11:50                        # would this have ended it?
  kreplay what-if catalog.log -n catalog --save-scenario addresses.yaml          # keep it as a test";

/// Run an incident again without one change, or with a fix
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("fix").multiple(true))]
pub(in crate::cli) struct Args {
    /// Leave out the last change that a person or an outside program made to this object at or before this time
    #[arg(long, value_name = "OBJECT@TIME")]
    without: Vec<Change>,

    /// Apply the manifests in this file or folder, as kubectl does
    #[arg(long, value_name = "FILE", group = "fix")]
    apply: Vec<PathBuf>,

    /// Delete this object, after applying any manifests
    #[arg(long, value_name = "OBJECT", group = "fix")]
    delete: Vec<Subject>,

    /// When to apply and delete; spelt as for replay --at. By default, at the end of the trace
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, requires = "fix")]
    at: Option<When>,

    /// Write the problems that are gone as a scenario. With no change given, their causes are left out
    #[arg(long, value_name = "FILE")]
    save_scenario: Option<PathBuf>,

    #[command(flatten)]
    judgement: JudgementArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone)]
struct Change(Subject, When);

impl FromStr for Change {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let help =
            "write OBJECT@TIME, such as configmap/settings@10:31:07; `kreplay timeline --people` lists the changes";
        let (object, time) = text.rsplit_once('@').ok_or_else(|| Error::new("it has no time").help(help))?;
        Ok(Self(object.parse()?, time.parse()?))
    }
}

impl Args {
    pub(super) fn run(self, registry: Registry, out: &mut dyn Write) -> Result<(), Failure> {
        let manifests = self.apply.iter().map(|path| Ok((path, load_manifests(path)?))).collect::<Result<Vec<_>>>()?;
        let source = self.source.open(registry)?.unfocused();
        let run = source.verify(None, self.judgement.tolerance, Scrutiny::LateWrites, Some(Survey::default()))?;
        let (clock, end, (verifier, survey)) = (source.clock(&run), run.engine.now(), run.engine.observer());
        let survey = survey.as_ref().expect("it was asked for");
        let selection = self.judgement.selection(&source.filter, &clock);
        let selected = JudgementArgs::verdict(verifier, &run, &selection)?.problems;
        let reader = |excerpt: Excerpt| source.read_again(None, excerpt);
        let mut incident = Incident::new(&run, verifier, survey, &source.registry, &selection, &reader)?;

        let mut question = Question { selected, namespaces: source.filter.namespaces.clone(), ..Question::default() };
        for Change(object, when) in self.without {
            let time = source.time_of(when, &run)?;
            question.without.push((incident.find(&source.locate(object)?, time)?, time));
        }
        if !manifests.is_empty() || !self.delete.is_empty() {
            let time = self.at.map_or(Ok(end), |at| source.time_of(at, &run))?;
            if !(run.start().whole_seconds()..=end).contains(&time) {
                let error =
                    Error::new(format!("{time} is outside the trace, which lasts from {} to {end}", run.start()));
                return Err(error.help("without --at, the fix is made at its end").into());
            }
            let namespace = if let [only] = &source.filter.namespaces[..] { Some(only.as_str()) } else { None };
            let mut fix = Fix { time, applied: Vec::new(), deleted: Vec::new() };
            for (path, manifest) in
                manifests.into_iter().flat_map(|(path, all)| all.into_iter().map(move |it| (path, it)))
            {
                let object = incident.admit(manifest, namespace, source.redactor.as_ref());
                fix.applied.push(object.map_err(|error| error.at(path.display()))?);
            }
            fix.deleted =
                self.delete.into_iter().map(|it| incident.find(&source.locate(it)?, time)).collect::<Result<_>>()?;
            question.fix = Some(fix);
        } else if question.without.is_empty() && self.save_scenario.is_some() {
            let causes = question.selected.iter().filter_map(|problem| problem.cause.as_ref());
            question.without = causes.filter(|it| it.is_change()).map(|it| (it.object.clone(), it.time)).collect();
        }

        let trial = incident.prepare(question)?;
        let answer = trial.answer()?;
        let hints = Hints { clock: &clock, end, trace: "" };
        self.output.write(out, |out| answer.write_text(out, &hints), || &answer)?;
        if let Some(path) = &self.save_scenario {
            out.flush()?;
            save(path, &trial.scenario(&answer, path)?)?;
            let _ = writeln!(std::io::stderr(), "Wrote {}.", path.display());
        }
        Ok(())
    }
}

fn save(path: &Path, text: &str) -> Result<()> {
    replace_file(path, |mut file| file.write_all(text.as_bytes()))
}
