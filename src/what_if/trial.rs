//! The two runs of one what-if, and what their problems say.

use std::time::Duration;

use super::Incident;
use super::answer::{Answer, Intervention, Judged};
use super::compare::{Comparison, victims};
use super::fix::Fix;
use super::history::History;
use super::run::Run;
use super::slice::{Dependencies, Slice};
use crate::analysis::Problem;
use crate::error::{Error, Result};
use crate::kinds::FRONTS;
use crate::object::views::Pod;
use crate::object::{Key, Kind, Object, Set, Time};
use crate::store::{Query, Store};

/// How long a fix has to work at the least. A crashing container waits five minutes at most for its next start.
const TIME_TO_RECOVER: Duration = Duration::from_secs(360);

/// What is asked.
#[derive(Default)]
pub(crate) struct Question {
    /// The changes to leave out, each the last to an object at or before a time.
    pub without: Vec<(Key, Time)>,
    pub fix: Option<Fix>,
    /// The problems that the filters select.
    pub selected: Vec<Problem>,
    /// The namespaces whose problems get a verdict, whether or not the change bears on them.
    pub namespaces: Vec<String>,
}

/// A question, with the history that it is about.
pub(crate) struct Trial<'a> {
    pub(super) incident: &'a Incident<'a>,
    pub(super) history: History,
    /// Positions in the history's writes.
    pub(super) left_out: Vec<usize>,
    pub(super) fix: Option<Fix>,
    /// The recorded problems that get a verdict.
    pub(super) problems: Vec<Problem>,
    pub(super) unrelated: Vec<Problem>,
}

impl Incident<'_> {
    /// Reads what the answer to `question` needs.
    pub fn prepare(&self, question: Question) -> Result<Trial<'_>> {
        let Question { without, fix, selected, namespaces } = question;
        let changed: Vec<&Key> = without.iter().map(|(key, _)| key).chain(fix.iter().flat_map(Fix::keys)).collect();
        let dependencies = self.dependencies();
        let mut reach = dependencies.reach_of(changed.iter().map(|key| self.member(key)));
        let is_named = |key: &&Key| namespaces.is_empty() || namespaces.iter().any(|name| name == key.namespace());
        if changed.is_empty() {
            reach.extend(self.survey.members.keys().filter(is_named).cloned());
        }
        let is_selected = |problem: &Problem| selected.iter().any(|it| it.is_same(problem));
        // No filter hides a problem whose cause is in question.
        let (problems, unrelated): (Vec<Problem>, Vec<Problem>) = self
            .problems
            .iter()
            .filter(|it| is_selected(it) || it.cause.as_ref().is_some_and(|cause| changed.contains(&&cause.object)))
            .cloned()
            .partition(|it| !namespaces.is_empty() || self.members_of(it).any(|key| reach.contains(&key)));
        let history = self.history_of(self.slice_with(&dependencies, reach, &problems))?;
        let left_out = without.iter().map(|(key, time)| self.change_at(&history, key, *time)).collect::<Result<_>>()?;
        Ok(Trial { incident: self, history, left_out, fix, problems, unrelated })
    }

    fn members_of<'p>(&'p self, problem: &'p Problem) -> impl Iterator<Item = Key> {
        let causes = problem.cause.iter().chain(&problem.triggers).map(|cause| &cause.object);
        problem.affected.iter().chain(causes).map(|key| self.member(key))
    }

    pub(super) fn slice_with(
        &self,
        dependencies: &Dependencies<'_>,
        mut reach: Set<Key>,
        problems: &[Problem],
    ) -> Slice {
        reach.extend(problems.iter().flat_map(|problem| self.members_of(problem)));
        dependencies.slice_for(reach)
    }

    /// Fails if the trace lacks a kind without which a run of `slice` would mean nothing.
    fn check_kinds(&self, slice: &Slice) -> Result<()> {
        let members = || slice.0.iter().filter_map(|key| self.survey.members.get_key_value(key));
        let mut needed = Set::default();
        for (key, member) in members().filter(|(_, member)| !member.pod_labels.is_empty()) {
            let is_recorded = self.store.get(key).is_some() || !member.stays.is_empty();
            let owners = member.tied_to.iter().chain([key]).map(Key::kind);
            let sets = (key.kind() == Kind::DEPLOYMENT).then_some(Kind::REPLICA_SET);
            let kinds = owners.filter(|kind| matches!(kind.group(), "apps" | "batch")).chain(sets).chain([Kind::POD]);
            needed.extend(kinds.filter(|_| is_recorded));
        }
        needed.retain(|kind| !self.store.kinds().any(|(_, shown, _)| shown == *kind));
        let names: Vec<String> = needed.iter().map(|kind| kind.plural()).collect();
        if names.is_empty() {
            return Ok(());
        }
        let error = Error::new(format!("the trace has no {}, which a run needs", names.join(" and no ")));
        Err(error.help("record them too, or audit them at the level RequestResponse"))
    }
}

impl Trial<'_> {
    /// The times of the changes that are left out or added.
    pub(super) fn times(&self) -> impl Iterator<Item = Time> {
        let left_out = self.left_out.iter().map(|position| self.history.writes[*position].time);
        left_out.chain(self.fix.as_ref().map(|fix| fix.time))
    }

    pub fn answer(&self) -> Result<Answer> {
        let Self { incident, history, left_out, fix, .. } = self;
        incident.check_kinds(&history.slice)?;
        let first = self.times().min().or_else(|| self.problems.iter().map(Problem::origin).min());
        let fork = history.fork_before(first.unwrap_or(incident.start), incident);
        let horizon = fix.as_ref().map_or(incident.end, |fix| incident.end.max(fix.time + TIME_TO_RECOVER));
        let current = |run: &Run<'_>| {
            let mut problems = run.problems();
            problems.retain(|problem| problem.until.is_none_or(|until| until > fork.time));
            problems
        };

        let mut control = Run::new(incident, history, &fork, &[])?;
        control.advance_to(incident.end)?;
        let reproduction = current(&control);
        control.outlast_trace(horizon)?;
        let unchanged = current(&control);
        let mut run = Run::new(incident, history, &fork, left_out)?;
        fix.iter().try_for_each(|fix| run.apply(fix))?;
        run.outlast_trace(horizon)?;
        let changed = current(&run);

        let comparison = Comparison { recorded: &incident.problems, tolerance: incident.verifier.tolerance() };
        let guesses = run.inquiry.guesses();
        let mut answer =
            Answer { changes: self.interventions(), unrelated: self.unrelated.clone(), ..Answer::default() };
        for problem in &self.problems {
            let left = comparison.counterparts(problem, &changed);
            let last = self.times().max().unwrap_or_default();
            let as_it_was = comparison.counterparts(problem, &unchanged);
            let ends = comparison.early_end(&left, &as_it_was, last);
            let doubts = guesses.iter().filter(|it| it.is_doubtful && problem.affected.contains(&it.workload));
            let doubts: Vec<String> = doubts.map(|guess| guess.text.clone()).collect();
            if problem.until.is_some_and(|until| until <= first.unwrap_or_default()) {
                answer.unrelated.push(problem.clone());
            } else if let Some(why) =
                self.lack_of_controller(problem).or_else(|| comparison.shortfall(problem, &reproduction))
            {
                answer.unreproduced.push(Judged::new(problem, [why]));
            } else if problem.until.is_none() && as_it_was.iter().all(|it| it.until.is_some()) {
                // A fork near the end has the problem only because it begins with it.
                answer.unreproduced.push(Judged::new(problem, ["in the unchanged run it ends by itself".into()]));
            } else if !left.is_empty() && ends.is_none() {
                answer.remaining.push(Judged::new(problem, self.how_it_remains(problem, &left, run.store())));
            } else if !doubts.is_empty() {
                answer.undecided.push(Judged::new(problem, doubts));
            } else {
                answer.gone.push(Judged { ends, ..Judged::new(problem, []) });
            }
        }
        let told = |problem: &Problem| {
            let cause = problem.cause.as_ref().map(|it| format!("{} at {}", it.summary, incident.clock.show(it.time)));
            Judged::new(problem, cause.into_iter().chain(problem.evidence.last().cloned()))
        };
        answer.new = comparison.beyond(&changed, &[&unchanged, &incident.problems]).into_iter().map(told).collect();
        answer.invented = comparison.beyond(&reproduction, &[&incident.problems]).into_iter().cloned().collect();
        answer.assumptions = self.assumptions(&run, fork.time);
        Ok(answer)
    }

    fn interventions(&self) -> Vec<Intervention> {
        let left_out = self.left_out.iter().map(|position| &self.history.writes[*position]);
        let mut all: Vec<_> =
            left_out.map(|it| Intervention { r#type: "without", time: it.time, summary: it.summary.clone() }).collect();
        if let Some(Fix { time, applied, deleted }) = &self.fix {
            let keys =
                applied.iter().map(|object| ("apply", object.key())).chain(deleted.iter().map(|key| ("delete", key)));
            all.extend(keys.map(|(r#type, key)| Intervention { r#type, time: *time, summary: key.to_string() }));
        }
        all
    }

    /// The status of a custom object stands still in a run, unless a reconciler of the user's keeps it.
    fn lack_of_controller(&self, problem: &Problem) -> Option<String> {
        let kind = problem.worst.0.kind();
        let is_kept = !kind.is_custom()
            || FRONTS.contains(&kind)
            || problem.cause.as_ref().is_some_and(|cause| cause.is_component())
            || self.incident.operators.iter().any(|spec| spec.reads_kind(kind));
        (!is_kept).then(|| format!("no reconciler stands for the controller of {}", kind.plural()))
    }

    fn how_it_remains(&self, problem: &Problem, left: &[&Problem], store: &Store) -> Vec<String> {
        let clock = self.incident.clock;
        let is_same = |it: &&Problem| it.summary == problem.summary && it.until.is_none() == problem.until.is_none();
        let is_of_worst = |sentence: &&String| sentence.starts_with(&format!("{} ", problem.worst.0));
        let now = left.iter().filter(|_| !left.iter().any(is_same)).flat_map(|it| {
            let evidence = it.evidence.iter().find(is_of_worst).filter(|_| it.worst.0 != problem.worst.0);
            [format!("in this run, {} {}", it.summary, clock.period(it.from, it.until))]
                .into_iter()
                .chain(evidence.cloned())
        });
        let stuck = victims(problem).into_iter().filter_map(|key| outdated_pod(store.get(key)?, store));
        let stuck = stuck.map(|pod| {
            format!(
                "a StatefulSet waits for its pod {0} to turn ready before it replaces it, so {0} has to be deleted too",
                pod.name()
            )
        });
        now.chain(stuck).collect()
    }
}

/// The pod of an earlier revision that keeps a StatefulSet from rolling on, since it never turns ready.
fn outdated_pod<'a>(set: &Object, store: &'a Store) -> Option<&'a Object> {
    let revision = set.value_at("/status/updateRevision").filter(|_| set.kind() == Kind::STATEFUL_SET)?;
    store.select(set.key().cluster(), Kind::POD, Query::OwnedBy(set)).into_iter().find(|pod| {
        pod.labels().get("controller-revision-hash") != revision.as_str()
            && pod.view::<Pod>().is_ok_and(|it| !it.is_ready())
    })
}
