//! Telling which problem of a run is which problem of the recording. Their pods and their times differ.

use std::time::Duration;

use super::fix;
use crate::analysis::Problem;
use crate::object::{Key, Kind, Time};

/// What suffers from `problem`, as far as it has the same name in every run.
pub(super) fn victims(problem: &Problem) -> Vec<&Key> {
    let lasting = |key: &Key| match key.kind() {
        Kind::POD | Kind::REPLICA_SET | Kind::ENDPOINT_SLICE | Kind::ENDPOINTS | Kind::CONTROLLER_REVISION => 0,
        Kind::JOB => 1,
        // A controller's own refusals are not shown to the verifier of a run.
        Kind::SERVICE_ACCOUNT if key.namespace() == "kube-system" => 1,
        _ => 2,
    };
    let most = problem.affected.iter().map(lasting).max();
    problem.affected.iter().filter(|key| Some(lasting(key)) == most).collect()
}

fn end(problem: &Problem) -> Time {
    problem.until.unwrap_or(Time::MAX)
}

fn is_stop(problem: &Problem) -> bool {
    problem.cause.as_ref().is_some_and(|cause| cause.is_component())
}

#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    /// All problems of the recording.
    pub recorded: &'a [Problem],
    /// How far apart two times may lie and be the same.
    pub tolerance: Duration,
}

impl Comparison<'_> {
    fn meet(&self, one: &Problem, other: &Problem) -> bool {
        let overlaps = one.from <= end(other) + self.tolerance && other.from <= end(one) + self.tolerance;
        overlaps && victims(one).iter().any(|victim| other.affected.contains(*victim))
    }

    /// Zero if they have nothing in common. One workload can have two problems at once.
    fn likeness(&self, simulated: &Problem, recorded: &Problem) -> u8 {
        let causes = [simulated, recorded].map(|it| it.cause.as_ref().map(|cause| &cause.object));
        let is_of_fix = simulated.cause.as_ref().is_some_and(|cause| cause.writer.as_deref() == Some(fix::WRITER));
        let is_new = is_of_fix && simulated.from > recorded.from + self.tolerance;
        // A drain that is no longer blocked may take a workload down, which is another problem.
        let worst = &recorded.worst.0;
        let spares_worst = victims(recorded).contains(&worst) && !simulated.affected.contains(worst);
        let is_other = spares_worst && causes[0] != causes[1] && !is_stop(recorded);
        match self.meet(recorded, simulated) && !is_new && !is_other {
            true => 1 + u8::from(simulated.summary == recorded.summary) + u8::from(causes[0] == causes[1]),
            false => 0,
        }
    }

    /// The problems of a `run` that are more like `problem` than like any other of the recording.
    pub fn counterparts<'p>(&self, problem: &Problem, run: &'p [Problem]) -> Vec<&'p Problem> {
        let is_its = |own: &&Problem| {
            let likeness = self.likeness(own, problem);
            likeness > 0 && self.recorded.iter().all(|other| self.likeness(own, other) <= likeness)
        };
        run.iter().filter(is_its).collect()
    }

    /// How the `unchanged` run falls short of having `problem`, if it does.
    pub fn shortfall(&self, problem: &Problem, unchanged: &[Problem]) -> Option<String> {
        let found = self.counterparts(problem, unchanged);
        let Some(worst) = found.iter().min_by_key(|it| it.severity) else {
            return Some("the unchanged run does not have it".into());
        };
        // A part that stopped is known by the writes that were late, and a run only shows who suffered.
        if is_stop(problem) {
            return None;
        }
        let is_spared =
            |victim: &&Key| !unchanged.iter().any(|it| it.affected.contains(*victim) && self.meet(problem, it));
        match (victims(problem).into_iter().find(is_spared), found.iter().any(|it| it.until.is_none())) {
            _ if worst.severity != problem.severity => Some(format!("in the unchanged run, {}", worst.summary)),
            (Some(spared), _) => Some(format!("in the unchanged run, {spared} does not suffer")),
            (_, false) if problem.until.is_none() => Some("in the unchanged run it ends by itself".into()),
            (_, true) if problem.until.is_some() => Some("in the unchanged run it does not end".into()),
            _ => None,
        }
    }

    /// When the problems that are `left` end, if they began before `intervention` and are over sooner for it.
    pub fn early_end(&self, left: &[&Problem], unchanged: &[&Problem], intervention: Time) -> Option<Time> {
        let [ours, theirs] = [left, unchanged].map(|all| all.iter().map(|it| end(it)).max());
        let began_before = left.iter().all(|it| it.from <= intervention + self.tolerance);
        ours.filter(|ours| began_before && Some(*ours + self.tolerance) < theirs)
    }

    /// The problems of a `run` that none of the `others` matches or outdoes.
    pub fn beyond<'p>(&self, run: &'p [Problem], others: &[&[Problem]]) -> Vec<&'p Problem> {
        let is_matched = |own: &Problem, other: &Problem| {
            self.likeness(own, other) > 0 && (other.severity <= own.severity || is_stop(other))
        };
        run.iter().filter(|own| !others.iter().copied().flatten().any(|other| is_matched(own, other))).collect()
    }
}
