//! Watching a run.

use crate::store::{Change, Store};
use crate::trace::Event;

/// Is told what happens in a run, and cannot change it.
///
/// `()` observes nothing, and a `Vec<Event>` collects the run as a trace.
pub trait Observer {
    /// `event` has been applied to `store`, and made these `changes`.
    fn event(&mut self, _event: &Event, _changes: &[Change], _store: &Store) {}
}

impl Observer for () {}

impl Observer for Vec<Event> {
    fn event(&mut self, event: &Event, _changes: &[Change], _store: &Store) {
        self.push(event.clone());
    }
}
