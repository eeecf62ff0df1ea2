//! Writing an incident as a scenario that fails until it is mended.

mod draft;
mod steps;

use std::path::Path;

use draft::{Draft, Line, Section};
use serde_json::json;

use super::answer::Answer;
use super::compare::victims;
use super::history::Act;
use super::run::Run;
use super::survey::only_reports;
use super::trial::Trial;
use crate::analysis::Problem;
use crate::error::{Error, Result};
use crate::object::{Key, Kind, Set, Time};
use crate::scenario::Scenario;

impl Trial<'_> {
    /// The text of a scenario at `path` for the problems that are gone in `answer`.
    pub fn scenario(&self, answer: &Answer, path: &Path) -> Result<String> {
        let problems: Vec<&Problem> = answer.gone.iter().map(|judged| &judged.problem).collect();
        let Some(first) = problems.first() else {
            let error = Error::new("no scenario is saved, since no problem is gone");
            return Err(
                error.help("a test needs to know what mends it: leave out the cause, or apply a fix that works")
            );
        };
        let name = match &first.cause {
            Some(cause) => format!("{} after {}", first.summary, cause.summary),
            None => first.summary.clone(),
        };
        let namespace = first.affected.iter().map(Key::namespace).find(|name| !name.is_empty()).unwrap_or("default");
        let mut draft = Draft { name, namespace: namespace.into(), lines: self.lines(&problems, namespace)? };

        let fails = |draft: &Draft, is_mended| {
            Scenario::parse(path, &draft.to_json(is_mended)).and_then(|it| it.run(&self.incident.registry)).err()
        };
        // Some of those that suffered may be gone for good, or have other troubles.
        let expectations: Vec<Line> = draft.lines.extract_if(.., |line| line.section == Section::Expectation).collect();
        let base = draft.lines.len();
        for expectation in expectations {
            draft.lines.push(expectation);
            draft.lines.truncate(draft.lines.len() - usize::from(fails(&draft, true).is_some()));
        }
        let flaw = match (fails(&draft, true), fails(&draft, false)) {
            (Some(error), _) => Some(format!("it would fail also when mended: {}", error.one_line())),
            _ if draft.lines.len() == base => Some("nothing that suffered is healthy once it is mended".into()),
            (None, None) => Some("it would pass; scenarios call no webhook, and refuse nobody a permission".into()),
            (None, Some(_)) => None,
        };
        if let Some(flaw) = flaw {
            return Err(Error::new("a scenario cannot hold this incident").note(flaw));
        }
        let failure = |draft: &Draft| fails(draft, false).map(|error| error.one_line());
        let original = failure(&draft);
        draft.shrink(|smaller| failure(smaller) == original && fails(smaller, true).is_none());
        Ok(draft.to_yaml())
    }

    /// All that may matter: the objects before the first cause, what was written while the problems grew, and more.
    fn lines(&self, problems: &[&Problem], namespace: &str) -> Result<Vec<Line>> {
        let Self { incident, history, left_out, fix, .. } = self;
        let start = self.times().chain(problems.iter().map(|problem| problem.origin())).min().unwrap_or(incident.start);
        // What mended it in the end is no part of the test.
        let tolerance = incident.verifier.tolerance();
        let halfway = |it: &Problem| it.until.map(|until| it.worst.1 + (until.since(it.worst.1) / 2).min(tolerance));
        let end = problems.iter().filter_map(|it| halfway(it)).chain(fix.as_ref().map(|fix| fix.time)).min();
        let end = end.unwrap_or(incident.end).max(self.times().max().unwrap_or_default());
        let fork = history.fork_before(start, incident);
        let mut run = Run::new(incident, history, &fork, &[])?;
        run.advance_to(end)?;

        let line = |section, time, step| Line { section, time, step, note: None, is_mend: false, is_mistake: false };
        let rules = history.containers.lessons().into_iter().map(|lesson| steps::rule(&lesson, namespace));
        let mut lines: Vec<Line> = rules.map(|rule| line(Section::Container, Time::EPOCH, rule)).collect();
        let mut objects: Vec<_> = fork.store.objects().filter(|object| !only_reports(object.kind())).collect();
        objects.sort_by_key(|object| steps::rank(object));
        let setup = objects.into_iter().flat_map(|object| steps::set_up(object, namespace));
        lines.extend(setup.map(|step| line(Section::Setup, fork.time, step)));

        let mut evicted = Set::default();
        for made in &run.made {
            let write = &history.writes[made.position];
            let is_retry = matches!(write.act, Act::Evict { .. }) && !evicted.insert(&write.key);
            let step = steps::repeat(write, made, namespace).filter(|_| !is_retry);
            let is_mistake = left_out.contains(&made.position);
            let note = write.is_change.then(|| format!("{}  {}", incident.clock.show(write.time), write.summary));
            lines.extend(step.map(|step| Line { is_mistake, note, ..line(Section::Change, write.time, step) }));
        }
        if let Some(fix) = fix {
            let applied =
                fix.applied.iter().map(|object| steps::replace(object, run.store().get(object.key()), namespace));
            let deleted = fix.deleted.iter().map(|key| json!({"delete": steps::target(key, namespace)}));
            lines.extend(applied.chain(deleted).map(|step| Line { is_mend: true, ..line(Section::Change, end, step) }));
        }
        let suffering: Set<&Key> = problems.iter().flat_map(|problem| victims(problem)).collect();
        for key in suffering {
            let jobs = (key.kind() == Kind::CRON_JOB).then(|| key.sibling(Kind::JOB, ""));
            let targets =
                [steps::target(key, namespace)].into_iter().chain(jobs.map(|it| steps::target(&it, namespace)));
            let expectations = targets.map(|target| json!({"expect": {"object": target, "healthy": true}}));
            lines.extend(expectations.map(|step| line(Section::Expectation, end, step)));
        }
        Ok(lines)
    }
}
