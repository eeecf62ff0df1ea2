//! What the store tells of each event.

use crate::object::{Key, Object};

/// What an event did to one object.
#[derive(Clone, Debug)]
pub struct Change {
    pub(super) before: Option<Object>,
    pub(super) after: Option<Object>,
}

impl Change {
    /// The object as it was; `None` if it is new.
    pub fn before(&self) -> Option<&Object> {
        self.before.as_ref()
    }

    /// The object as it is; `None` if it is gone.
    pub fn after(&self) -> Option<&Object> {
        self.after.as_ref()
    }

    /// The object as it is or, if it is gone, as it last was.
    pub fn object(&self) -> &Object {
        self.after().or(self.before()).expect("a change has at least one side")
    }

    /// The object's key.
    pub fn key(&self) -> &Key {
        self.object().key()
    }

    /// The sides that exist: before, then after.
    pub fn versions(&self) -> impl Iterator<Item = &Object> {
        self.before.iter().chain(&self.after)
    }

    /// Whether the object came or went, or `part` of it differs.
    pub fn alters<'a, T: PartialEq>(&'a self, part: impl Fn(&'a Object) -> T) -> bool {
        self.before().map(&part) != self.after().map(&part)
    }

    /// Whether the object was there and not terminating, and is now terminating or gone.
    pub(crate) fn begins_deletion(&self) -> bool {
        let is_live = |side: Option<&Object>| side.is_some_and(|object| !object.meta().is_terminating());
        is_live(self.before()) && !is_live(self.after())
    }

    /// The object as it was, if it stays and its labels change.
    pub(crate) fn relabelled(&self) -> Option<&Object> {
        self.before().filter(|before| self.after().is_some_and(|after| after.labels() != before.labels()))
    }

    /// Whether both sides exist, and differ at one of these JSON pointers.
    pub(crate) fn alters_any(&self, paths: &[impl AsRef<str>]) -> bool {
        let (Some(before), Some(after)) = (self.before(), self.after()) else { return false };
        paths.iter().any(|path| before.differs_at(after, path.as_ref()))
    }
}
