//! `cron-job`: starts a CronJob's Jobs on its schedule, and deletes the old ones.

use std::time::Duration;

use serde_json::{Value, json};

use super::FAMILY;
use crate::api::{Action, DeleteOptions, Outcome, Propagation, Write};
use crate::engine::{ApiEvent, Context, Output, Plan, Reconciler, Spec, Unknown, View};
use crate::object::schedule::Schedule;
use crate::object::tree::{Tree, annotation};
use crate::object::views::{ActiveJob, CRON_JOBS, CronJob, CronJobStatus, JOBS, Job};
use crate::object::{Key, Kind, Object, Time, Typed, seconds};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::is_work_of;
use crate::store::Query;

const SCHEDULED_AT: &str = "batch.kubernetes.io/cronjob-scheduled-timestamp";

/// After missing more runs than this the controller warns. The first one gave up for good.
const MANY_MISSED_RUNS: usize = 100;

#[derive(Clone)]
pub(super) struct CronJobController;

impl Reconciler for CronJobController {
    fn spec(&self) -> Spec {
        Spec::new("cron-job")
            .family(FAMILY)
            .marked_by(|object| is_work_of(Kind::CRON_JOB, object))
            .records_as("cronjob-controller")
            .reads(CRON_JOBS)
            .owns(JOBS)
            .owns(Output::fields(CRON_JOBS, &["/status"]))
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // An old view would start a run twice, or beside one that it does not show.
        cx.caught_up([Kind::CRON_JOB, Kind::JOB])?;
        let Some(cron) = cx.get(CRON_JOBS, key)? else { return Ok(Plan::none()) };
        let mut jobs = cx.list(JOBS, Query::OwnedBy(cron.object()))?;
        jobs.retain(|job| is_run_of(cron, *job));
        let (mut status, ended) = status(cron, &jobs, cx)?;
        let schedule = Schedule::parse(&cron.spec.schedule, cron.spec.time_zone.as_deref());
        let plan = match schedule {
            _ if cron.spec.suspend || cron.meta().is_terminating() => Plan::none(),
            Ok(schedule) => start_run(cron, &schedule, &mut status, cx)?,
            Err(error) => {
                let message = format!("unparseable schedule: {:?} : {error}", cron.spec.schedule);
                Plan::none().record([ApiEvent::warning(cron.object(), "UnparseableSchedule", &message)]).report(message)
            }
        };
        // The status takes note of a Job before that is deleted.
        let update = (status != cron.status).then(|| Write::set_status(cron.object(), status));
        Ok(plan.and(update).and(beyond_history(cron, &jobs).map(|job| delete(job.object()))).record(ended))
    }

    fn event_for(&self, key: &Key, write: &Write, outcome: &Outcome, view: &View<'_>) -> Option<ApiEvent> {
        let (cron, job) = (view.peek(key)?, write.key().name());
        Some(match (write.action(), outcome) {
            (Action::Create(_), Ok(_)) => ApiEvent::normal(cron, "SuccessfulCreate", format!("Created job {job}")),
            (Action::Create(_), Err(refusal)) => {
                ApiEvent::warning(cron, "FailedCreate", format!("Error creating job: {}", refusal.message))
            }
            (Action::Delete(_), Ok(_)) => ApiEvent::normal(cron, "SuccessfulDelete", format!("Deleted job {job}")),
            _ => return None,
        })
    }
}

/// The status without the Jobs that have ended or gone, and an Event about each of those.
fn status(
    cron: Typed<'_, CronJob>,
    jobs: &[Typed<'_, Job>],
    cx: &Context<'_>,
) -> Result<(CronJobStatus, Vec<ApiEvent>), Unknown> {
    let (mut status, mut events) = (CronJobStatus { active: Vec::new(), ..cron.status.clone() }, Vec::new());
    for active @ ActiveJob { name, .. } in &cron.status.active {
        let job = cx.get(JOBS, &cron.key().sibling(JOBS, name))?;
        let (reason, message) = match job.map(|job| job.view().status.ending().filter(|_| is_run_of(cron, job))) {
            None => ("MissingJob", format!("Active job went missing: {name}")),
            Some(Some(end)) => ("SawCompletedJob", format!("Saw completed job: {name}, condition: {}", end.r#type)),
            Some(None) => {
                status.active.push(active.clone());
                continue;
            }
        };
        events.push(ApiEvent::normal(cron.object(), reason, message));
    }
    if Features::of(cx).has(Feature::CronJobsWatched, status.last_successful_time.is_some()) {
        let successes = jobs.iter().filter(|job| job.status.conditions.holds("Complete"));
        status.last_successful_time =
            successes.map(|job| job.status.completion_time).fold(status.last_successful_time, Option::max);
    }
    Ok((status, events))
}

fn is_run_of(cron: Typed<'_, CronJob>, job: Typed<'_, Job>) -> bool {
    job.meta().controller().is_some_and(|owner| owner.refers_to(cron.object()))
}

/// Starts the latest run that is due, if one is. Once its Job is there, `status` is told of it.
fn start_run(
    cron: Typed<'_, CronJob>,
    schedule: &Schedule,
    status: &mut CronJobStatus,
    cx: &Context<'_>,
) -> Result<Plan, Unknown> {
    let (spec, now) = (&cron.spec, cx.now());
    let last = status.last_schedule_time.or(cron.meta().created).unwrap_or(now);
    let plan = Plan::none().again_at(schedule.next(schedule.latest(last, now).unwrap_or(last)));
    let Some(due) = schedule.latest(last, now) else { return Ok(plan) };

    // The name is the lock that keeps a run from being started twice.
    let key = cron.key().sibling(JOBS, &format!("{}-{}", cron.name(), due.since(Time::EPOCH).as_secs() / 60));
    if let Some(job) = cx.get(JOBS, &key)? {
        if is_run_of(cron, job) && status.active.iter().all(|active| active.name != job.name()) {
            status.active.retain(|_| spec.concurrency_policy != "Replace");
            status.active.extend((!job.status.is_finished()).then(|| reference(job.object())));
            status.last_schedule_time = Some(due);
        }
        return Ok(plan);
    }
    if spec.starting_deadline_seconds.is_some_and(|deadline| due + seconds(deadline) < now) {
        return Ok(plan);
    }
    if spec.concurrency_policy == "Forbid" && !status.active.is_empty() {
        let message = "Not starting job because prior execution is running and concurrency policy is Forbid";
        return Ok(plan.record([ApiEvent::normal(cron.object(), "JobAlreadyActive", message)]));
    }
    let replaced = status.active.iter().filter(|_| spec.concurrency_policy == "Replace");
    let replaced = replaced.filter_map(|active| cx.peek(&key.sibling(JOBS, &active.name)));
    let plan = plan.and(replaced.map(delete)).and([Write::create(&key, new_job(cron, due))]);
    let since = spec.starting_deadline_seconds.map_or(last, |deadline| last.max(now - seconds(deadline)));
    let has_missed_many = has_missed_many(schedule, since, now);
    if cx.is_shadow() {
        let may_have_given_up = has_missed_many && Features::of(cx).may_lack(Feature::CronJobsWatched);
        let surely_due = schedule.surely_next(since, status.last_schedule_time).filter(|_| !may_have_given_up);
        return Ok(plan.within(surely_due.map_or(Duration::MAX, |time| time.since(now))));
    }
    let message = "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew";
    Ok(plan.record(has_missed_many.then(|| ApiEvent::warning(cron.object(), "TooManyMissedTimes", message))))
}

fn has_missed_many(schedule: &Schedule, last: Time, now: Time) -> bool {
    let runs = std::iter::successors(schedule.next(last), |run| schedule.next(*run));
    runs.take_while(|run| *run <= now).nth(MANY_MISSED_RUNS).is_some()
}

fn new_job(cron: Typed<'_, CronJob>, due: Time) -> Value {
    let copied = ["/metadata/labels", "/metadata/annotations", "/spec"];
    let mut job = Value::from_fields(copied.map(|path| (path, cron.spec.job_template.at(path).clone())));
    job.set("/metadata/ownerReferences", json!([cron.object().controller_ref()]));
    let zone = cron.spec.time_zone.as_ref().and_then(|name| jiff::tz::TimeZone::get(name).ok());
    let local = zone.map(|zone| due.in_zone(&zone).strftime("%Y-%m-%dT%H:%M:%S%:z").to_string().replace("+00:00", "Z"));
    job.set(&annotation(SCHEDULED_AT), local.unwrap_or_else(|| due.to_string()));
    job
}

fn reference(job: &Object) -> ActiveJob {
    ActiveJob {
        api_version: job.api_version().into(),
        kind: job.kind().name().into(),
        namespace: job.key().namespace().into(),
        name: job.name().into(),
        uid: job.meta().uid.clone(),
        resource_version: job.meta().resource_version.clone(),
    }
}

/// The oldest of the Jobs that succeeded, and of those that failed.
fn beyond_history<'a>(cron: Typed<'_, CronJob>, jobs: &[Typed<'a, Job>]) -> impl Iterator<Item = Typed<'a, Job>> {
    let limits =
        [("Complete", cron.spec.successful_jobs_history_limit), ("Failed", cron.spec.failed_jobs_history_limit)];
    let surplus = limits.into_iter().flat_map(|(ending, limit)| {
        let mut ended: Vec<_> = jobs.iter().copied().filter(|job| job.status.conditions.holds(ending)).collect();
        ended.sort_by_key(|job| (job.status.start_time.unwrap_or(Time::MAX), job.name()));
        ended.truncate(ended.len().saturating_sub(limit.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX)));
        ended
    });
    surplus.filter(|job| !job.meta().is_terminating())
}

fn delete(job: &Object) -> Write {
    Write::delete_with(
        job.key(),
        DeleteOptions { propagation: Some(Propagation::Background), ..DeleteOptions::of(job) },
    )
}
