//! A Deployment's counts and conditions.

use std::time::Duration;

use super::Rollout;
use super::revisions::REVISION;
use crate::api::{Field, Subresource, Write};
use crate::object::tree::annotation;
use crate::object::views::{Condition, DeploymentStatus, ReplicaSet};
use crate::object::{Time, seconds};

const PROGRESSING: &str = "Progressing";
const REPLICA_FAILURE: &str = "ReplicaFailure";

const COMPLETED: &str = "NewReplicaSetAvailable";
const PAUSED: &str = "DeploymentPaused";
const TIMED_OUT: &str = "ProgressDeadlineExceeded";

impl Rollout<'_> {
    /// The status as far as it is kept whether or not a rollout is under way.
    pub(super) fn status(&self, now: Time) -> DeploymentStatus {
        let deployment = self.deployment;
        let available = self.total(|set| set.status.available_replicas);
        let mut status = DeploymentStatus {
            observed_generation: deployment.meta().generation,
            replicas: self.total(|set| set.status.replicas),
            updated_replicas: self.new.map_or(0, |new| new.status.replicas),
            ready_replicas: self.total(|set| set.status.ready_replicas),
            available_replicas: available,
            unavailable_replicas: (self.total(ReplicaSet::replicas) - available).max(0),
            ..deployment.status.clone()
        };
        if !deployment.meta().is_terminating() {
            self.note_pause(&mut status, now);
        }
        if let Some(new) = self.new.filter(|_| status.conditions.get(PROGRESSING).is_none()) {
            self.note_progress(
                &mut status,
                "FoundNewReplicaSet",
                &format!("Found new replica set {:?}", new.name()),
                now,
            );
        }
        let availability = if available >= deployment.replicas() - deployment.max_unavailable() {
            Condition::new("Available", true, now)
                .because("MinimumReplicasAvailable", "Deployment has minimum availability.")
        } else {
            Condition::new("Available", false, now)
                .because("MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
        };
        ensure_condition(&mut status, availability, now);
        status
    }

    /// Says whether the rollout is done, moving or stuck, and passes on a set's failure.
    pub(super) fn update_progress(&self, status: &mut DeploymentStatus, now: Time) {
        let subject = match self.new {
            Some(new) => format!("ReplicaSet {:?}", new.name()),
            None => format!("Deployment {:?}", self.deployment.name()),
        };
        // Once a rollout has completed, pods that come and go are no part of it.
        let is_over = status.replicas == status.updated_replicas && progress_reason(status) == Some(COMPLETED);
        if self.time_to_progress().is_none() {
            status.conditions.remove(PROGRESSING);
        } else if is_over {
        } else if self.is_complete(status) {
            self.note_progress(status, COMPLETED, &format!("{subject} has successfully progressed."), now);
        } else if has_advanced(&self.deployment.status, status) {
            // Set even if it says the same, because its time restarts the deadline.
            let moving = Condition::new(PROGRESSING, true, now)
                .because("ReplicaSetUpdated", &format!("{subject} is progressing."));
            status.conditions.set(Condition { last_update_time: Some(now.whole_seconds()), ..moving });
        } else if self.progress_deadline(status).is_some_and(|deadline| deadline <= now) {
            let stuck = Condition::new(PROGRESSING, false, now)
                .because(TIMED_OUT, &format!("{subject} has timed out progressing."));
            ensure_condition(status, stuck, now);
        }

        match self.new.iter().chain(&self.old).find_map(|set| set.view().status.conditions.get(REPLICA_FAILURE)) {
            Some(failure) => ensure_condition(status, failure.clone(), failure.last_transition_time.unwrap_or(now)),
            None => status.conditions.remove(REPLICA_FAILURE),
        }
    }

    pub(super) fn is_complete(&self, status: &DeploymentStatus) -> bool {
        [status.replicas, status.updated_replicas, status.available_replicas] == [self.deployment.replicas(); 3]
            && status.observed_generation >= self.deployment.meta().generation
    }

    /// When the rollout counts as stuck, unless it moves before then.
    pub(super) fn progress_deadline(&self, status: &DeploymentStatus) -> Option<Time> {
        let progress =
            status.conditions.get(PROGRESSING).filter(|progress| ![COMPLETED, PAUSED].contains(&&*progress.reason))?;
        // The stored time is cut to the second, so the real controller waits one more.
        Some(progress.last_update_time? + self.time_to_progress()? + Duration::from_secs(1))
    }

    pub(super) fn note_progress(&self, status: &mut DeploymentStatus, reason: &str, message: &str, now: Time) {
        if self.time_to_progress().is_some() {
            ensure_condition(status, Condition::new(PROGRESSING, true, now).because(reason, message), now);
        }
    }

    /// The write of `status` and of the new set's `revision`, unless both are there already.
    pub(super) fn publish(&self, status: &DeploymentStatus, revision: Option<i64>) -> Option<Write> {
        let deployment = self.deployment.object();
        let published = deployment.annotations().ok().and_then(|annotations| annotations.get(REVISION));
        let revision =
            revision.map(|revision| revision.to_string()).filter(|revision| Some(revision.as_str()) != published);
        (revision.is_some() || *status != self.deployment.status).then(|| {
            let revision = revision.map(|revision| Field::new(annotation(REVISION), revision));
            Write::set(deployment, revision.into_iter().chain([Field::new("/status", status.clone())]))
                .to(Subresource::Status)
        })
    }

    /// The largest value means that there is no deadline.
    fn time_to_progress(&self) -> Option<Duration> {
        self.deployment
            .spec
            .progress_deadline_seconds
            .filter(|limit| *limit != i32::MAX)
            .map(|limit| seconds(limit.into()))
    }

    /// Time spent paused does not count towards the deadline.
    fn note_pause(&self, status: &mut DeploymentStatus, now: Time) {
        let (reason, message) = match (self.deployment.spec.paused, progress_reason(status)) {
            (_, Some(TIMED_OUT)) => return,
            (true, _) => (PAUSED, "Deployment is paused"),
            (false, Some(PAUSED)) => ("DeploymentResumed", "Deployment is resumed"),
            (false, _) => return,
        };
        if self.time_to_progress().is_some() {
            let condition = Condition { status: "Unknown".into(), ..Condition::new(PROGRESSING, false, now) };
            ensure_condition(status, condition.because(reason, message), now);
        }
    }
}

fn progress_reason(status: &DeploymentStatus) -> Option<&str> {
    status.conditions.get(PROGRESSING).map(|progress| progress.reason.as_str())
}

fn has_advanced(before: &DeploymentStatus, after: &DeploymentStatus) -> bool {
    let outdated = |status: &DeploymentStatus| status.replicas - status.updated_replicas;
    after.updated_replicas > before.updated_replicas
        || after.ready_replicas > before.ready_replicas
        || after.available_replicas > before.available_replicas
        || outdated(after) < outdated(before)
}

/// Sets `condition` as of `time`, unless one with its status and reason is there.
fn ensure_condition(status: &mut DeploymentStatus, condition: Condition, time: Time) {
    let says_the_same =
        |present: &Condition| (&present.status, &present.reason) == (&condition.status, &condition.reason);
    if !status.conditions.get(&condition.r#type).is_some_and(says_the_same) {
        status.conditions.set(Condition { last_update_time: Some(time.whole_seconds()), ..condition });
    }
}
