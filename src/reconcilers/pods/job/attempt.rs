//! One pod, as its Job sees it: its index, and whether and how it has ended.

use std::time::Duration;

use crate::object::views::{Condition, ExitCodes, FailureRule, JobSpec, Phase, Pod};
use crate::object::{Object, Time, Typed};

/// Keeps a pod until its Job has counted it.
pub(super) const TRACKING_FINALIZER: &str = "batch.kubernetes.io/job-tracking";

pub(super) const INDEX: &str = "batch.kubernetes.io/job-completion-index";

/// How many earlier pods of this index have failed, and how many more in ways that the failure policy ignores.
pub(super) const INDEX_FAILURES: [&str; 2] =
    ["batch.kubernetes.io/job-index-failure-count", "batch.kubernetes.io/job-index-ignored-failure-count"];

const FIRST_BACKOFF: Duration = Duration::from_secs(10);
const LONGEST_BACKOFF: Duration = Duration::from_secs(600);

pub(super) struct Attempt<'a> {
    pub pod: Typed<'a, Pod>,
    /// `None` unless the Job is indexed, and has this index.
    pub index: Option<i32>,
    /// `None` while it may still succeed.
    pub result: Option<Outcome>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Outcome {
    Succeeded,
    Failed,
    /// It failed in a way that does not count.
    Ignored,
    /// Its index gets no further try.
    FailsIndex,
    /// The Job gets no further try, and says this.
    FailsJob(String),
}

impl<'a> Attempt<'a> {
    pub fn of(pod: Typed<'a, Pod>, job: &JobSpec) -> Self {
        let index = job.is_indexed().then(|| number(pod.object(), INDEX)).flatten();
        let index = index.filter(|index| (0..job.completions.unwrap_or(0)).contains(index));
        let is_given_up = pod.meta().is_terminating() && !job.replaces_only_failed_pods();
        let result = match pod.status.phase {
            Phase::Succeeded => Some(Outcome::Succeeded),
            phase if phase == Phase::Failed || is_given_up => Some(failure(pod, job)),
            _ => None,
        };
        Self { pod, index, result }
    }

    pub fn is_tracked(&self) -> bool {
        self.pod.meta().has_finalizer(TRACKING_FINALIZER)
    }

    pub fn has_succeeded(&self) -> bool {
        self.result == Some(Outcome::Succeeded)
    }

    pub fn has_failed(&self) -> bool {
        self.result.is_some() && !self.has_succeeded()
    }

    /// The values of [`INDEX_FAILURES`] for the pod that replaces this failed one.
    pub fn index_failures(&self) -> [i32; 2] {
        let mut counts = INDEX_FAILURES.map(|name| number(self.pod.object(), name).unwrap_or(0).max(0));
        let count = &mut counts[usize::from(self.result == Some(Outcome::Ignored))];
        *count = count.saturating_add(1);
        counts
    }

    /// When its last container stopped or, if the pod does not say, the nearest thing to that.
    pub fn ended_at(&self) -> Time {
        let (status, meta) = (&self.pod.status, self.pod.meta());
        let exits = status.container_statuses.iter().map(|it| it.state.terminated.as_ref()?.finished_at);
        let last_exit = exits.collect::<Option<Vec<_>>>().and_then(|times| times.into_iter().max());
        let unready = || status.conditions.get("Ready").filter(|ready| !ready.holds())?.last_transition_time;
        last_exit.or_else(unready).or(meta.terminating_since()).or(meta.created).unwrap_or_default()
    }
}

/// How long the next pod waits after so many `failures` in a row.
pub(super) fn backoff(failures: i32) -> Duration {
    match failures {
        ..=0 => Duration::ZERO,
        _ => LONGEST_BACKOFF.min(FIRST_BACKOFF * (1 << (failures - 1).min(16))),
    }
}

fn number(pod: &Object, annotation: &str) -> Option<i32> {
    pod.annotations().ok()?.get(annotation)?.parse().ok()
}

/// The first rule of the failure policy that matches decides.
fn failure(pod: Typed<'_, Pod>, job: &JobSpec) -> Outcome {
    let rules = job.pod_failure_policy.iter().flat_map(|policy| &policy.rules);
    let apply = |(position, rule): (usize, &FailureRule)| {
        let evidence = match &rule.on_exit_codes {
            Some(codes) => matching_exit(pod, codes)?,
            None => matching_condition(pod, &rule.on_pod_conditions)?,
        };
        match rule.action.as_str() {
            "Count" => Some(Outcome::Failed),
            "Ignore" => Some(Outcome::Ignored),
            "FailIndex" => Some(Outcome::FailsIndex),
            "FailJob" => Some(Outcome::FailsJob(format!("{evidence} matching FailJob rule at index {position}"))),
            _ => None,
        }
    };
    rules.enumerate().find_map(apply).unwrap_or(Outcome::Failed)
}

fn matching_exit(pod: Typed<'_, Pod>, codes: &ExitCodes) -> Option<String> {
    pod.status.container_statuses.iter().chain(&pod.status.init_container_statuses).find_map(|container| {
        let (name, code) = (&container.name, container.state.terminated.as_ref()?.exit_code);
        let matches = code != 0
            && codes.container_name.as_ref().is_none_or(|wanted| wanted == name)
            && codes.values.contains(&code) == (codes.operator == "In");
        matches.then(|| format!("Container {name} for pod {} failed with exit code {code}", pod.key().path()))
    })
}

fn matching_condition(pod: Typed<'_, Pod>, patterns: &[Condition]) -> Option<String> {
    let matches =
        |it: &&Condition| patterns.iter().any(|pattern| (&pattern.r#type, &pattern.status) == (&it.r#type, &it.status));
    let condition = pod.view().status.conditions.0.iter().find(matches)?;
    Some(format!("Pod {} has condition {}", pod.key().path(), condition.r#type))
}
