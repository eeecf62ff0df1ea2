//! Editing the status of one container.

use smol_str::format_smolstr;

use super::behaviour::Exit;
use super::images;
use super::spec::Role;
use crate::kinds::pod_status::{ContainerReport, Detail, State};
use crate::object::views::Container;
use crate::object::{Text, Time};

impl ContainerReport {
    pub(super) fn waiting(container: &Container, reason: &str) -> Self {
        let (name, image) = (container.name.clone(), Some(container.image.clone()));
        let mut report =
            Self { name, image, image_id: Some(Text::default()), restart_count: Some(0), ..Self::default() };
        report.set_waiting(reason, "");
        report
    }

    pub(super) fn set_waiting(&mut self, reason: &str, message: &str) {
        let (reason, message) = (Some(reason.into()), (!message.is_empty()).then(|| message.into()));
        let waiting = Detail { reason, message, ..Detail::default() };
        self.set_state(State { waiting: Some(waiting.into()), ..State::default() }, false);
    }

    pub(super) fn set_running(&mut self, image: &Text, pod_uid: &str, is_ready: bool, now: Time) {
        let running = Detail { started_at: Some(now.whole_seconds()), ..Detail::default() };
        self.set_state(State { running: Some(running.into()), ..State::default() }, is_ready);
        let restarts = self.restart_count.unwrap_or(0).saturating_add(self.has_run_before().into());
        let id = images::digest(&format!("{pod_uid}/{}/{restarts}", self.name));
        (self.restart_count, self.container_id) = (Some(restarts), Some(format_smolstr!("containerd://{id}")));
        // A real kubelet's `imageID` stays, as the sign that the container came from a trace.
        if self.image_id.as_ref().is_none_or(Text::is_empty) || self.image_pulled_here().is_some() {
            (self.image, self.image_id) = (Some(image.clone()), Some(images::id(image).into()));
        }
    }

    /// An init container counts as ready once it has succeeded.
    pub(super) fn set_terminated(&mut self, role: Role, exit: &Exit, now: Time) {
        let terminated = Detail {
            container_id: self.container_id.clone(),
            exit_code: Some(exit.code),
            reason: Some(exit.reason().into()),
            started_at: self.running().and_then(|running| running.started_at),
            finished_at: Some(now.whole_seconds()),
            ..Detail::default()
        };
        let state = State { terminated: Some(terminated.into()), ..State::default() };
        self.set_state(state, role == Role::Init && exit.code == 0);
    }

    /// Ends the container for good. If it runs, it exits with `code`.
    pub(super) fn finish(&mut self, role: Role, code: i32, now: Time) {
        if self.running().is_some() {
            self.set_terminated(role, &Exit::with_code(code), now);
        } else if self.state.as_ref().is_none_or(|state| state.terminated.is_none()) {
            let (exit_code, reason) = (Some(Exit::KILLED), Some("ContainerStatusUnknown".into()));
            let never_ran = || Detail { exit_code, reason, ..Detail::default() }.into();
            let terminated = self.last_state.take().and_then(|last| last.terminated).unwrap_or_else(never_ran);
            self.set_state(State { terminated: Some(terminated), ..State::default() }, false);
        }
    }

    pub(super) fn running(&self) -> Option<&Detail> {
        self.state.as_ref()?.running.as_deref()
    }

    pub(super) fn exit_code(&self) -> Option<i32> {
        self.state.as_ref()?.terminated.as_ref()?.exit_code
    }

    pub(super) fn has_started(&self) -> bool {
        self.state.as_ref().is_none_or(|state| state.waiting.is_none()) || self.has_run_before()
    }

    /// The image that it was last started from, unless a real kubelet did that, which spells it in its own way.
    pub(super) fn image_pulled_here(&self) -> Option<&Text> {
        self.image.as_ref().filter(|image| self.image_id.as_deref() == Some(&images::id(image)))
    }

    fn has_run_before(&self) -> bool {
        self.last_state.as_ref().is_some_and(|last| last.terminated.is_some())
    }

    fn set_state(&mut self, state: State, is_ready: bool) {
        (self.started, self.ready) = (Some(state.running.is_some()), Some(is_ready));
        if let Some(ended) = self.state.replace(state).filter(|earlier| earlier.terminated.is_some()) {
            self.last_state = Some(ended);
        }
    }
}
