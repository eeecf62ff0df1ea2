//! What each recorded container did, and with which inputs.

use std::time::Duration;

use crate::object::views::{ContainerStatus, Pod, StateDetail};
use crate::object::{Key, Map, Object, Text, Time};
use crate::store::Change;
use crate::world::{Behaviour, Configuration, Exit, Inputs, end_of_second, workload_of};

/// A kubelet brings mounted files up to date within its period and the life of its cache, and a probe takes a while.
const LONGEST_RELOAD: Duration = Duration::from_secs(180);

/// A container that exits sooner after its start does so whatever happens to its files.
const SETTLED: Duration = Duration::from_secs(60);

const PULL_FAILURES: [&str; 4] = ["ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "ImageInspectError"];

#[derive(Clone, PartialEq)]
pub(in crate::what_if) enum Conduct {
    CannotPull,
    Waits { reason: Text, message: String },
    Runs { ready_after: Option<Duration>, exit: Option<Exit> },
}

/// One run of a container, or one wait for a run.
#[derive(Clone)]
pub(super) struct Episode {
    pub pod: Key,
    pub conduct: Conduct,
    pub from: Time,
    /// When it was last known to go on.
    pub until: Option<Time>,
    /// Whether the container is meant to end, as a Job's or an init container is.
    pub may_end: bool,
}

/// One container of one workload.
pub(super) type Slot = (Key, Text);

#[derive(Default)]
pub(in crate::what_if) struct Episodes {
    pub(super) all: Vec<(Slot, Inputs, Episode)>,
    /// How soon the containers that follow their mounted files do so.
    pub(super) reload_delays: Map<Slot, Duration>,
    /// When the probes of one container of one pod, by its uid, began to fail or to pass for no reason that is seen.
    pub(super) flaps: Map<(Text, Text), Vec<(Time, bool)>>,
    open: Map<(Text, Text), Open>,
}

/// The latest episode of a container.
#[derive(Clone, Copy)]
struct Open {
    index: usize,
    /// `None` while it waits.
    started: Option<Time>,
    is_ready: bool,
}

/// One version of a container's status.
struct Sighting<'a> {
    pod: &'a Object,
    status: &'a ContainerStatus,
    may_end: bool,
    configuration: &'a Configuration,
    now: Time,
}

impl Conduct {
    pub fn behaviour(&self) -> Behaviour {
        match self {
            Self::CannotPull => Behaviour::CannotPull,
            Self::Waits { reason, message } => Behaviour::Waits(reason.clone(), message.clone()),
            Self::Runs { exit: Some(exit), .. } => {
                let after = exit.after.max(Duration::from_secs(1));
                Behaviour::Exits(Exit { after, code: exit.code.rem_euclid(256), ..exit.clone() })
            }
            Self::Runs { ready_after: None, .. } => Behaviour::NeverReady,
            Self::Runs { .. } => Behaviour::Runs,
        }
    }

    /// Whether it waits for its sandbox and its volumes, as every container does for a moment.
    pub fn is_creation(&self) -> bool {
        matches!(self, Self::Waits { message, .. } if message.is_empty())
    }
}

impl Sighting<'_> {
    fn id(&self) -> (Text, Text) {
        (self.pod.meta().uid.clone(), self.status.name.clone())
    }

    fn inputs(&self, started: Time, files_read: Time) -> Inputs {
        self.configuration.inputs(self.pod, &self.status.name, started, files_read)
    }
}

impl Episodes {
    pub fn see_pod(&mut self, change: &Change, configuration: &Configuration, now: Time) {
        let pod = change.object();
        let Ok(Pod { spec, status }) = pod.view::<Pod>() else { return };
        let is_stopped = change.after().is_none()
            || pod.meta().is_terminating()
            || !status.reason.is_empty()
            || status.conditions.holds("DisruptionTarget");
        let is_task = !["", "Always"].contains(&spec.restart_policy.as_str());
        let statuses = status.init_container_statuses.iter().chain(&status.container_statuses);
        for (position, own) in statuses.enumerate() {
            let init = spec.init_containers.iter().find(|init| init.name == own.name);
            let may_end = init.map_or(is_task, |init| !init.is_sidecar());
            let sighting = Sighting { pod, status: own, may_end, configuration, now };
            // A sidecar is stopped when its pod's work is done.
            if is_stopped || (is_task && !may_end && own.state.terminated.is_some()) {
                self.close(&sighting);
                continue;
            }
            let is_well_again = own.ready && !self.open.contains_key(&sighting.id());
            own.last_state.terminated.iter().filter(|_| !is_well_again).for_each(|exit| self.see_exit(&sighting, exit));
            own.state.terminated.iter().for_each(|exit| self.see_exit(&sighting, exit));
            own.state
                .running
                .iter()
                .filter_map(|it| it.started_at)
                .for_each(|started| self.see_run(&sighting, started));
            own.state.waiting.iter().for_each(|waiting| self.see_wait(&sighting, waiting, position == 0));
        }
    }

    fn see_wait(&mut self, sighting: &Sighting<'_>, waiting: &StateDetail, is_first: bool) {
        let (reason, message) = (waiting.reason.clone(), waiting.message.to_string());
        let conduct = match reason.as_str() {
            pull if PULL_FAILURES.contains(&pull) => Conduct::CannotPull,
            "ContainerCreating" | "PodInitializing" if is_first => Conduct::Waits { reason, message: String::new() },
            error if error.starts_with("CreateContainer") => Conduct::Waits { reason, message },
            _ => return,
        };
        let inputs = sighting.inputs(sighting.now, sighting.now);
        let goes_on = self.open.get(&sighting.id()).is_some_and(|open| {
            let (_, earlier_inputs, earlier) = &self.all[open.index];
            *earlier_inputs == inputs && earlier.conduct == conduct
        });
        if !goes_on {
            self.begin(sighting, inputs, conduct, None, sighting.now);
        }
    }

    fn see_run(&mut self, sighting: &Sighting<'_>, started: Time) {
        let (is_ready, now) = (sighting.status.ready, sighting.now);
        let Some(open) = self.open.get_mut(&sighting.id()).filter(|open| open.started == Some(started)) else {
            let conduct = Conduct::Runs { ready_after: is_ready.then_some(Duration::ZERO), exit: None };
            let inputs = sighting.inputs(end_of_second(started), end_of_second(started));
            return self.begin(sighting, inputs, conduct, Some(started), started);
        };
        let (index, was_ready) = (open.index, std::mem::replace(&mut open.is_ready, is_ready));
        let conduct = Conduct::Runs { ready_after: is_ready.then_some(Duration::ZERO), exit: None };
        if is_ready == was_ready || self.begin_after_reload(sighting, started, conduct) {
            return;
        }
        match &mut self.all[index].2.conduct {
            Conduct::Runs { ready_after: first @ None, .. } => *first = Some(now.since(started)),
            _ => self.flaps.entry(sighting.id()).or_default().push((now, is_ready)),
        }
    }

    fn see_exit(&mut self, sighting: &Sighting<'_>, end: &StateDetail) {
        let created = sighting.pod.meta().created.unwrap_or_default();
        let finished = end.finished_at.unwrap_or(sighting.now);
        let started = end.started_at.filter(|started| *started >= created).unwrap_or(finished);
        let exit =
            Exit { after: finished.since(started), code: end.exit_code, is_out_of_memory: end.reason == "OOMKilled" };
        let inputs = sighting.inputs(end_of_second(started), end_of_second(started));
        let open = self.open.get(&sighting.id()).copied();
        let Some(Open { index, .. }) = open.filter(|open| open.started == Some(started)) else {
            if open.is_none_or(|open| open.started.map_or(self.all[open.index].2.from <= started, |it| it < started)) {
                self.begin(
                    sighting,
                    inputs,
                    Conduct::Runs { ready_after: None, exit: Some(exit) },
                    Some(started),
                    started,
                );
            }
            return;
        };
        let (_, earlier_inputs, earlier) = &self.all[index];
        // A pod whose image is changed has its container stopped.
        if matches!(earlier.conduct, Conduct::Runs { exit: Some(_), .. })
            || earlier_inputs.get("image") != inputs.get("image")
        {
            return;
        }
        let at_once = Exit { after: Duration::ZERO, ..exit.clone() };
        let follows_reload = earlier.from > started && *earlier_inputs != inputs;
        let crash = Conduct::Runs { ready_after: None, exit: Some(at_once.clone()) };
        if !(exit.after > SETTLED && exit.code != 0 && self.begin_after_reload(sighting, started, crash))
            && let Conduct::Runs { exit: own, .. } = &mut self.all[index].2.conduct
        {
            *own = Some(if follows_reload { at_once } else { exit });
        }
    }

    /// Begins an episode if a running container has turned to `conduct` soon after its files were changed.
    fn begin_after_reload(&mut self, sighting: &Sighting<'_>, started: Time, conduct: Conduct) -> bool {
        let (now, index) = (sighting.now, self.open[&sighting.id()].index);
        let changed = sighting.configuration.file_changes(sighting.pod).into_iter().max();
        let delay = changed.map(|changed| now.since(changed)).filter(|delay| *delay < LONGEST_RELOAD);
        let inputs = sighting.inputs(end_of_second(started), now);
        let Some(delay) = delay.filter(|_| inputs != self.all[index].1) else { return false };
        self.reload_delays.entry(self.all[index].0.clone()).or_insert(delay);
        self.begin(sighting, inputs, conduct, Some(started), now);
        true
    }

    fn begin(&mut self, sighting: &Sighting<'_>, inputs: Inputs, conduct: Conduct, started: Option<Time>, from: Time) {
        let Sighting { pod, status, may_end, .. } = *sighting;
        let earlier = self.open.get(&sighting.id()).map(|open| open.index);
        self.close(sighting);
        let created = pod.meta().created.filter(|_| earlier.is_none() && status.restart_count == 0);
        let episode = Episode { pod: pod.key().clone(), conduct, from: created.unwrap_or(from), until: None, may_end };
        let slot = (workload_of(pod), status.name.clone());
        // An ordinary start is a part of what follows it.
        let index =
            match earlier.filter(|index| self.all[*index].2.conduct.is_creation() && self.all[*index].1 == inputs) {
                Some(index) => {
                    self.all[index].2 = Episode { from: self.all[index].2.from, ..episode };
                    index
                }
                None => {
                    self.all.push((slot, inputs, episode));
                    self.all.len() - 1
                }
            };
        self.open.insert(sighting.id(), Open { index, started, is_ready: status.ready });
    }

    fn close(&mut self, sighting: &Sighting<'_>) {
        if let Some(open) = self.open.get(&sighting.id()) {
            self.all[open.index].2.until.get_or_insert(sighting.now);
        }
    }
}
