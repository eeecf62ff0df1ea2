//! The next step of each container of a pod: starting, exiting, backing off, and starting again.

use std::time::Duration;

use super::behaviour::{Behaviour, Exit};
use super::informed::Prediction;
use super::lifecycle::PodSync;
use super::spec::{Role, containers_of};
use super::status::image_pulled_here;
use super::{images, needs};
use crate::engine::{ApiEvent, Plan};
use crate::error::Result;
use crate::kinds::pod_status::ContainerReport;
use crate::object::views::{Container, ContainerStatus, Pod, StateDetail};
use crate::object::{Span, Text, Time, Typed};

const FIRST_BACKOFF: Duration = Duration::from_secs(10);
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);

/// A container that has run for this long is no longer held to its earlier crashes.
const FORGIVEN_AFTER: Duration = Duration::from_secs(600);

/// How long it takes to notice an exit or a failed pull, and to act on it.
const REACTION_TIME: Duration = Duration::from_secs(1);

const CRASH_LOOP: &str = "CrashLoopBackOff";

/// A container's new state.
pub(super) enum Change {
    Waits(Text, String),
    Runs { is_ready: bool },
    Probed { is_ready: bool },
    Exits(Exit),
}

impl Change {
    pub fn apply(&self, report: &mut ContainerReport, pod: Typed<'_, Pod>, container: &Container, now: Time) {
        match self {
            Self::Waits(reason, message) => report.set_waiting(reason, message),
            Self::Runs { is_ready } => report.set_running(&container.image, &pod.meta().uid, *is_ready, now),
            Self::Probed { is_ready } => report.ready = Some(*is_ready),
            Self::Exits(exit) => report.set_terminated(Role::of(&pod, container), exit, now),
        }
    }
}

/// What a look at one container comes to.
#[derive(Default)]
struct Step {
    change: Option<Change>,
    events: Vec<ApiEvent>,
    again: Option<Time>,
}

impl Step {
    fn to(change: Change, events: impl Into<Vec<ApiEvent>>) -> Self {
        Self { change: Some(change), events: events.into(), again: None }
    }

    fn at(again: Option<Time>) -> Self {
        Self { again, ..Self::default() }
    }
}

struct ContainerSync<'a, 'c> {
    sync: &'a PodSync<'a, 'c>,
    container: &'a Container,
    role: Role,
    status: &'a ContainerStatus,
    behaviour: Behaviour,
    /// What its readiness probe says, if that is known.
    is_ready: Option<bool>,
    /// When the pod's first container could start.
    earliest: Time,
    now: Time,
}

impl<'a> PodSync<'a, '_> {
    /// The containers that change now, and a plan with their Events and with the time of the next change.
    pub fn sync_containers(&self, earliest: Time) -> Result<(Vec<(&'a Container, Change)>, Plan)> {
        let (mut changes, mut plan) = (Vec::new(), Plan::none());
        for container in containers_of(self.pod.view()) {
            let Some(status) = self.status_of(container) else { continue };
            let (role, now) = (Role::of(&self.pod, container), self.cx.now());
            let known = self.informant.and_then(|it| it.knowledge.predict(self.pod, container, &it.configuration, now));
            let Prediction { behaviour, is_ready, changes_at } =
                known.map_or_else(|| Behaviour::of(self.pod, container).map(Prediction::from), Ok)?;
            let step = ContainerSync { sync: self, container, role, status, behaviour, is_ready, earliest, now }.step();
            if let Some(Change::Waits(reason, message)) = step.change.as_ref().filter(|_| status.restart_count == 0) {
                plan = plan.report(format!("container {} waits: {reason}: {message}", container.name));
            }
            changes.extend(step.change.map(|change| (container, change)));
            let events = step.events.into_iter().map(|event| event.at_field(&role.field_path(&container.name)));
            plan = plan.record(events).again_at(step.again).again_at(changes_at);
            let lets_next_start = match role {
                Role::Init => status.state.terminated.as_ref().is_some_and(|exit| exit.exit_code == 0),
                Role::Sidecar => status.state.waiting.is_none() || status.last_state.terminated.is_some(),
                Role::Main => true,
            };
            if !lets_next_start {
                break;
            }
        }
        Ok((changes, plan))
    }
}

impl ContainerSync<'_, '_> {
    fn step(&self) -> Step {
        let (state, last_exit) = (&self.status.state, self.status.last_state.terminated.as_deref());
        let policy = &self.sync.pod.spec.restart_policy;
        match (state.running.as_deref(), state.terminated.as_deref(), state.waiting.as_deref()) {
            (Some(running), ..) => self.keep_running(running),
            (_, Some(exit), _) if !self.role.restarts(policy, exit.exit_code) => Step::default(),
            (_, Some(exit), _) if self.backoff(exit) > REACTION_TIME => self.back_off(exit),
            (_, Some(exit), _) => self.restart(exit),
            (.., Some(waiting)) => match last_exit.filter(|_| waiting.reason == CRASH_LOOP) {
                Some(exit) => self.restart(exit),
                None => self.start(),
            },
            // Somebody wrote this status by hand.
            (None, None, None) => Step::default(),
        }
    }

    fn keep_running(&self, running: &StateDetail) -> Step {
        let (sync, name) = (self.sync, &self.container.name);
        if self.has_new_image() || self.behaviour == Behaviour::CannotPull {
            let killing = sync.normal("Killing", format!("Container {name} definition changed, will be restarted"));
            return Step::to(Change::Exits(Exit::with_code(Exit::INTERRUPTED)), [killing]);
        }
        if let Some(is_ready) = self.is_ready.filter(|it| *it != self.status.ready && self.role != Role::Init) {
            return Step::to(Change::Probed { is_ready }, []);
        }
        let Behaviour::Exits(exit) = &self.behaviour else {
            let is_unhealthy = !self.status.ready && self.role != Role::Init;
            let events = is_unhealthy.then(|| sync.warning("Unhealthy", "Readiness probe failed"));
            return Step { events: events.into_iter().collect(), ..Step::default() };
        };
        match running.started_at.map(|started| started + exit.after) {
            Some(due) if self.now < due => Step::at(Some(due)),
            _ => Step::to(Change::Exits(exit.clone()), []),
        }
    }

    fn has_new_image(&self) -> bool {
        let (pod, Container { name, image, .. }) = (self.sync.pod, self.container);
        pod.meta().generation > 1 && image_pulled_here(pod.object(), name).is_some_and(|last| last != *image)
    }

    /// How long after this `exit` it starts again. Only a container that worked is restarted at once.
    fn backoff(&self, exit: &StateDetail) -> Duration {
        let run_time = exit.finished_at.zip(exit.started_at).map(|(finished, started)| finished.since(started));
        let is_forgiven = self.status.restart_count == 0 || run_time >= Some(FORGIVEN_AFTER);
        if (self.behaviour.turns_ready() && is_forgiven) || self.has_new_image() {
            return REACTION_TIME;
        }
        FIRST_BACKOFF
            .saturating_mul(2_u32.saturating_pow(self.status.restart_count.unsigned_abs()))
            .min(LONGEST_BACKOFF)
    }

    fn back_off(&self, exit: &StateDetail) -> Step {
        let (name, pod) = (&self.container.name, self.sync.pod);
        let pod = format!("{}_{}({})", pod.name(), pod.key().namespace(), pod.meta().uid);
        let message = format!("back-off {} restarting failed container={name} pod={pod}", Span(self.backoff(exit)));
        let event = self.sync.warning("BackOff", format!("Back-off restarting failed container {name} in pod {pod}"));
        Step::to(Change::Waits(CRASH_LOOP.into(), message), [event])
    }

    fn restart(&self, exit: &StateDetail) -> Step {
        let due = exit.finished_at.map(|finished| finished + self.backoff(exit));
        if due.is_some_and(|due| self.now < due) { Step::at(due) } else { self.start() }
    }

    fn start(&self) -> Step {
        let (sync, Container { name, image, .. }) = (self.sync, self.container);
        if let Some(flaw) = images::flaw(image) {
            return self.wait("InvalidImageName", flaw.clone(), [sync.warning("InspectFailed", flaw)]);
        }
        match &self.behaviour {
            Behaviour::CannotPull => return self.fail_to_pull(&images::not_found(image)),
            Behaviour::Waits(reason, message) => return self.wait(reason, message.clone(), []),
            _ => {}
        }
        if let Some(error) = needs::environment_error(sync.pod.object(), name, sync.cx) {
            let event = sync.warning("Failed", format!("Error: {error}"));
            return self.wait("CreateContainerConfigError", error, [event]);
        }
        let events = [
            sync.normal("Pulled", format!("Container image {image:?} already present on machine")),
            sync.normal("Created", format!("Created container: {name}")),
            sync.normal("Started", format!("Started container {name}")),
        ];
        let is_ready = self.is_ready.unwrap_or(self.behaviour.turns_ready()) && self.role != Role::Init;
        Step::to(Change::Runs { is_ready }, events)
    }

    /// A real kubelet goes back and forth between the two reasons. This one stays with the second.
    fn fail_to_pull(&self, error: &str) -> Step {
        let (sync, image) = (self.sync, &self.container.image);
        let backing_off = format!("Back-off pulling image {image:?}");
        let backs_off_at = self.earliest + REACTION_TIME;
        match self.status.state.waiting.as_deref() {
            Some(waiting) if waiting.message.ends_with(error) && self.now < backs_off_at => {
                Step::at(Some(backs_off_at))
            }
            Some(waiting) if waiting.message.ends_with(error) => {
                let events = [sync.normal("BackOff", &backing_off), sync.warning("Failed", "Error: ImagePullBackOff")];
                self.wait("ImagePullBackOff", format!("{backing_off}: ErrImagePull: {error}"), events)
            }
            _ => {
                let events = [
                    sync.normal("Pulling", format!("Pulling image {image:?}")),
                    sync.warning("Failed", format!("Failed to pull image {image:?}: {error}")),
                    sync.warning("Failed", "Error: ErrImagePull"),
                ];
                self.wait("ErrImagePull", error.into(), events)
            }
        }
    }

    /// No step, if it waits for this already.
    fn wait(&self, reason: &str, message: String, events: impl Into<Vec<ApiEvent>>) -> Step {
        match &self.status.state.waiting {
            Some(waiting) if waiting.reason == reason && waiting.message == message => Step::default(),
            _ => Step::to(Change::Waits(reason.into(), message), events),
        }
    }
}
