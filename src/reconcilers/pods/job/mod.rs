//! `job`: runs a Job's pods until enough of them have succeeded, or too many have failed.

mod attempt;
mod indexes;
mod progress;
mod scaling;
mod status;
mod verdict;

use std::time::Duration;

use attempt::{Attempt, TRACKING_FINALIZER, backoff};
use progress::Progress;
use serde_json::json;

use super::claim::{claim, queue_claimants};
use super::{FAMILY, events};
use crate::api::{Outcome, Write};
use crate::engine::{ApiEvent, Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{JOBS, Job, PODS};
use crate::object::{Key, Kind, Map, Object, Patch, Time, Typed};
use crate::reconcilers::features::Features;
use crate::reconcilers::marks::is_work_of;
use crate::store::{Change, Query};

/// The real controller gathers the changes to a Job's pods for this long.
const BATCH_PERIOD: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(super) struct JobController {
    /// For each Job, how many pods have failed since the last success, and when the last of them ended.
    failures: Map<Key, (i32, Time)>,
    /// For each Job that was seen to finish, the version before that.
    last_running: Map<Key, Object>,
}

impl Reconciler for JobController {
    fn spec(&self) -> Spec {
        Spec::new("job")
            .family(FAMILY)
            .keeps_namespaces_apart()
            .marked_by(|object| is_work_of(Kind::JOB, object))
            .records_as("job-controller")
            .reads(JOBS)
            .owns(PODS)
            .owns(Output::fields(JOBS, &["/status"]))
            .backoff(Duration::from_secs(1), Duration::from_secs(60))
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        if key.kind() == Kind::POD {
            self.note_end(change, view);
            queue_claimants(change, &[Kind::JOB], view, queue);
            queue.extend(change.after().filter(|pod| is_tracked(pod)).map(|_| key.clone()));
            return;
        }
        queue.add(key.clone());
        if change.alters(|job| (&job.meta().uid, is_finished(job))) {
            self.failures.swap_remove(key);
            match change.before().filter(|_| !change.alters(|job| &job.meta().uid)) {
                Some(running) => self.last_running.insert(key.clone(), running.clone()),
                None => self.last_running.swap_remove(key),
            };
            let pods = change.versions().flat_map(|job| view.seen(PODS, Query::OwnedBy(job)));
            queue.extend(pods.filter(|pod| is_tracked(pod)).map(|pod| pod.key().clone()));
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // Counting before the view shows its own last writes would start or count a pod twice.
        cx.caught_up([Kind::POD, Kind::JOB])?;
        if key.kind() == Kind::POD {
            return release_orphan(key, cx);
        }
        let is_ours = |job: &Typed<'_, Job>| !job.spec.is_managed_elsewhere() && !job.spec.selector.is_empty();
        let Some(job) = cx.get(JOBS, key)?.filter(is_ours) else { return Ok(Plan::none()) };
        if job.status.is_finished() {
            return Ok(self.check_final_status(job, cx).into_iter().collect());
        }
        let claim = claim(job.object(), &job.spec.selector, Kind::POD, |_| true, cx)?;
        if !claim.writes.is_empty() {
            return Ok(claim.writes.into_iter().flat_map(|write| tracking_adoption(write, cx)).collect());
        }
        let pods = claim.owned.into_iter().map(Object::typed).collect::<Result<_, _>>()?;
        Ok(self.run(&Progress::of(job, pods, Features::of(cx)), cx).within(BATCH_PERIOD))
    }

    fn event_for(&self, key: &Key, write: &Write, outcome: &Outcome, view: &View<'_>) -> Option<ApiEvent> {
        let job = view.peek(key).filter(|_| key.kind() == Kind::JOB)?;
        if write.key() == key {
            status::event(job.typed().ok()?, outcome.as_ref().ok()?.object.view().ok()?)
        } else {
            events::pod_written(job, write, outcome)
        }
    }
}

impl JobController {
    fn run(&self, progress: &Progress<'_>, cx: &Context<'_>) -> Plan {
        let (job, now) = (progress.job, cx.now());
        let verdict = progress.verdict(now);
        let released = progress.released(verdict.as_ref());
        let status = progress.status(&released, verdict.as_ref(), now);
        let is_up_to_date = status == job.status;
        // The status goes first: it must list a pod before that loses its finalizer.
        let plan = Plan::none()
            .and((!is_up_to_date).then(|| Write::set_status(job.object(), status)))
            .and(released.iter().map(|attempt| release(attempt.pod.object())))
            .again_at(progress.deadline().filter(|deadline| *deadline > now));
        if verdict.is_some() {
            return plan.and(progress.active().map(|attempt| Write::delete(attempt.pod.object())));
        }
        if job.meta().is_terminating() {
            return plan;
        }
        let surplus = progress.surplus(cx);
        if !surplus.is_empty() {
            // Without the finalizer they do not count as failures.
            let stop = |pod: &Object| is_tracked(pod).then(|| release(pod)).into_iter().chain([Write::delete(pod)]);
            return plan.and(surplus.into_iter().flat_map(|pod| stop(pod.object())));
        }
        let missing = progress.missing();
        if cx.is_shadow() && !missing.is_empty() {
            let patience = patience(progress, is_up_to_date && released.is_empty());
            return plan.and(missing.into_iter().map(|(write, _)| write)).within(patience);
        }
        let failures = self.failures.get(job.key()).filter(|_| job.spec.backoff_limit_per_index.is_none());
        let backoff_end = failures.map(|(count, last)| *last + backoff(*count));
        missing.into_iter().fold(plan, |plan, (write, own)| match own.or(backoff_end).filter(|end| *end > now) {
            Some(end) => plan.again_at(end),
            None => plan.and([write]),
        })
    }

    /// Keeps the back-off, which has to outlast the pods that caused it.
    fn note_end<'a>(&mut self, change: &'a Change, view: &View<'_>) -> Option<()> {
        let key = change.object().meta().controller().filter(|owner| owner.kind() == Kind::JOB)?.key(change.key());
        let job = view.peek(&key)?.view::<Job>().ok()?;
        let ended =
            |pod: Option<&'a Object>| Some(Attempt::of(pod?.typed().ok()?, &job.spec)).filter(|it| it.result.is_some());
        let attempt =
            ended(change.after()).filter(|attempt| attempt.is_tracked() && ended(change.before()).is_none())?;
        if attempt.has_succeeded() {
            self.failures.swap_remove(&key);
        } else {
            let (count, last) = self.failures.entry(key).or_default();
            (*count, *last) = (count.saturating_add(1), attempt.ended_at().max(*last));
        }
        Some(())
    }

    /// No controller touches a finished Job, but a shadow can tell that it finished with wrong counts.
    fn check_final_status(&self, job: Typed<'_, Job>, cx: &Context<'_>) -> Option<Write> {
        let running = self.last_running.get(job.key()).filter(|_| cx.is_shadow())?.view().ok()?;
        let status = status::final_status(running, &job.status, Features::of(cx))?;
        (status != job.status).then(|| Write::set_status(job.object(), status))
    }
}

/// How long the real controller may take over a Job that lacks pods.
fn patience(progress: &Progress<'_>, is_all_else_done: bool) -> Duration {
    if is_all_else_done {
        // It writes the status after it has tried to create them. So it is backing off, or was refused.
        Duration::MAX
    } else if progress.active().next().is_some() {
        // While it backs off it reports no active pod, and the server refuses that status if one is ready.
        backoff(progress.failed.max(progress.attempts.iter().filter(|attempt| attempt.has_failed()).count() as i32))
    } else {
        Duration::ZERO
    }
}

/// Lets go of a pod that no Job will count any more.
fn release_orphan(key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
    let Some(pod) = cx.object(key)?.filter(|pod| is_tracked(pod)) else { return Ok(Plan::none()) };
    let is_needed = match pod.meta().controller() {
        Some(owner) if owner.key(key).kind() == Kind::JOB => cx.get(JOBS, &owner.key(key))?.is_some_and(|job| {
            job.spec.is_managed_elsewhere() || (owner.refers_to(job.object()) && !job.status.is_finished())
        }),
        other => other.is_some(),
    };
    Ok(Plan::none().and((!is_needed).then(|| release(pod))).within(BATCH_PERIOD))
}

/// A write of [`claim`] and, if that adopts a pod, one that has the pod counted.
fn tracking_adoption(write: Write, view: &View<'_>) -> impl Iterator<Item = Write> + use<> {
    let orphan = view.peek(write.key()).filter(|pod| pod.meta().controller().is_none());
    let finalizer = || Patch::Strategic(json!({"metadata": {"finalizers": [TRACKING_FINALIZER]}}));
    let track = orphan.map(|pod| Write::patch(pod.key(), finalizer()));
    [write].into_iter().chain(track)
}

fn release(pod: &Object) -> Write {
    Write::remove_finalizer(pod, TRACKING_FINALIZER)
}

fn is_tracked(pod: &Object) -> bool {
    pod.meta().has_finalizer(TRACKING_FINALIZER)
}

fn is_finished(job: &Object) -> bool {
    job.view::<Job>().is_ok_and(|job| job.status.is_finished())
}
