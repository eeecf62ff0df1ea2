//! Kubernetes Events, which reconcilers record for people to read.

mod recorder;

pub(super) use recorder::Recorder;

use super::{Engine, Observer};
use crate::api::Write;
use crate::object::{Key, Kind, Object, Text};
use crate::store::Derivation;
use crate::trace::Origin;

/// The writer of all recorded Events. Each names its reconciler as its `source`.
const WRITER: &str = "event-recorder";

/// A Kubernetes Event about an object, for [`Plan::record`](super::Plan::record) and
/// [`Reconciler::event_for`](super::Reconciler::event_for).
///
/// As with client-go's recorder, a repeat raises `count`, many similar Events are combined, a flood is dropped, and
/// a failure to write one is ignored. Only simulations record any: a replay leaves the trace's Events as they are.
#[derive(Clone, Debug)]
#[must_use]
pub struct ApiEvent {
    about: Object,
    r#type: &'static str,
    reason: Text,
    message: String,
    /// The part of the object, such as `spec.containers{app}`.
    field_path: Text,
    /// The node of a kubelet.
    host: Text,
}

impl ApiEvent {
    /// Something that happened as it should. The `reason` is one word, such as `SuccessfulCreate`.
    pub fn normal(about: &Object, reason: &str, message: impl Into<String>) -> Self {
        let (field_path, host) = Default::default();
        Self {
            about: about.clone(),
            r#type: "Normal",
            reason: reason.into(),
            message: message.into(),
            field_path,
            host,
        }
    }

    /// Something that went wrong.
    pub fn warning(about: &Object, reason: &str, message: impl Into<String>) -> Self {
        Self { r#type: "Warning", ..Self::normal(about, reason, message) }
    }

    /// Narrows it to a part of its object, such as `spec.containers{app}`.
    pub fn at_field(self, path: &str) -> Self {
        Self { field_path: path.into(), ..self }
    }

    /// Names the node on which it happened.
    pub fn on_host(self, host: &str) -> Self {
        Self { host: host.into(), ..self }
    }
}

impl<O> Engine<O> {
    /// Events cost about as much as all other writes together, so a run in which nobody will look at them does without.
    pub(crate) fn record_events(&mut self, is_asked_for: bool) {
        let is_read = self.workers.iter().any(|worker| worker.spec.kinds().any(|kind| kind == Kind::EVENT));
        self.recorder = (is_asked_for || is_read).then(|| self.recorder.take().unwrap_or_default());
    }

    /// Whether the object at `key` was an [`ApiEvent`].
    pub(crate) fn is_recorded_event(&self, key: &Key) -> bool {
        self.store.derivation(key) == Some(Derivation::Created(WRITER))
    }
}

impl<O: Observer> Engine<O> {
    pub(super) fn record(&mut self, worker: usize, event: &ApiEvent) {
        self.expire_events();
        let component = self.workers[worker].spec.component;
        let write = self.recorder.as_mut().and_then(|recorder| recorder.write(component, event, &self.store, self.now));
        write.into_iter().for_each(|write| self.write_event(&write));
    }

    pub(super) fn expire_events(&mut self) {
        let deletions = self.recorder.as_mut().map(|recorder| recorder.expire(self.now));
        deletions.into_iter().flatten().for_each(|write| self.write_event(&write));
    }

    fn write_event(&mut self, write: &Write) {
        if let Ok(reply) = self.server.handle(&self.store, write, WRITER, self.now) {
            self.commit_all(&reply.facts, Origin::Derived(WRITER));
        }
    }
}
