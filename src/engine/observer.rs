//! Watching a run.

use std::time::Duration;

use super::{Spec, Want};
use crate::api::Write;
use crate::object::{Key, Kind, Time};
use crate::store::{Change, Store};
use crate::trace::Event;

/// Is told what happens in a run, and cannot change it.
///
/// `()` observes nothing, a `Vec<Event>` collects the run as a trace, a pair is both of its halves, and an
/// `Option` is what it holds.
pub trait Observer {
    /// `event` has been applied to `store`, and made these `changes`.
    fn event(&mut self, _event: &Event, _changes: &[Change], _store: &Store) {}

    /// A reconciler is about to shadow the real controller.
    fn shadowing(&mut self, _spec: &Spec) {}

    /// Follows [`event`](Self::event) for each change that no reconciler of this run made. It may be the real
    /// controller's answer to one of `wants`: those that would write its object, and those for the object's controller.
    fn recorded(&mut self, _event: &Event, _change: &Change, _wants: &[&Want], _store: &Store) {}

    /// A shadow has reconciled a key.
    fn shadowed(&mut self, _pass: &ShadowPass<'_>, _store: &Store) {}
}

/// One reconcile of a shadow.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ShadowPass<'a> {
    /// The reconciler's name.
    pub reconciler: &'static str,
    /// The key that it reconciled.
    pub key: &'a Key,
    /// When.
    pub time: Time,
    /// The change that woke it, unless a timer or a list did.
    pub cause: Option<&'a Change>,
    /// Whether the real controller was woken too.
    pub due: bool,
    /// What it would write. Empty at a fixed point, and when something is unknown.
    pub writes: &'a [Write],
    /// How long the real controller may wait on purpose before it makes these writes.
    pub delay: Duration,
    /// The settings that the writes or their time depend on, each as `KEY=VALUE`.
    pub assumptions: &'a [String],
    /// How long the shadow leaves this key alone now. Zero unless it had to list hundreds of objects.
    pub rest: Duration,
    /// The kind that it needed and that the trace left unknown.
    pub unknown: Option<Kind>,
    /// Since when it had put this reconcile off, if it is sampled.
    pub(crate) dirty_since: Option<Time>,
}

impl Observer for () {}

impl Observer for Vec<Event> {
    fn event(&mut self, event: &Event, _changes: &[Change], _store: &Store) {
        self.push(event.clone());
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    fn event(&mut self, event: &Event, changes: &[Change], store: &Store) {
        self.0.event(event, changes, store);
        self.1.event(event, changes, store);
    }

    fn shadowing(&mut self, spec: &Spec) {
        self.0.shadowing(spec);
        self.1.shadowing(spec);
    }

    fn recorded(&mut self, event: &Event, change: &Change, wants: &[&Want], store: &Store) {
        self.0.recorded(event, change, wants, store);
        self.1.recorded(event, change, wants, store);
    }

    fn shadowed(&mut self, pass: &ShadowPass<'_>, store: &Store) {
        self.0.shadowed(pass, store);
        self.1.shadowed(pass, store);
    }
}

impl<O: Observer> Observer for Option<O> {
    fn event(&mut self, event: &Event, changes: &[Change], store: &Store) {
        self.iter_mut().for_each(|observer| observer.event(event, changes, store));
    }

    fn shadowing(&mut self, spec: &Spec) {
        self.iter_mut().for_each(|observer| observer.shadowing(spec));
    }

    fn recorded(&mut self, event: &Event, change: &Change, wants: &[&Want], store: &Store) {
        self.iter_mut().for_each(|observer| observer.recorded(event, change, wants, store));
    }

    fn shadowed(&mut self, pass: &ShadowPass<'_>, store: &Store) {
        self.iter_mut().for_each(|observer| observer.shadowed(pass, store));
    }
}
