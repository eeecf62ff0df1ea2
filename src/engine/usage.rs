//! What the engine notes while reconcilers read: how much they list, and mistakes that their calls cannot return.

use std::cell::{Cell, RefCell};

use crate::error::{Error, Result};
use crate::object::{Kind, Map};
use crate::store::Index;

#[derive(Clone, Default)]
pub(super) struct Usage {
    /// How many objects the current reconcile has listed.
    pub listed: Cell<usize>,
    /// The first index of each name that was queried for a kind.
    indexes: RefCell<Map<(Kind, &'static str), Index>>,
    mistake: RefCell<Option<Error>>,
}

impl Usage {
    pub fn note_index(&self, reconciler: &str, kind: Kind, index: Index) {
        let first = *self.indexes.borrow_mut().entry((kind, index.name())).or_insert(index);
        if first.clashes_with(index) {
            let error = Error::new(format!("two indexes of {} are named `{}`", kind.plural(), index.name()))
                .note(format!("one is made at {}", first.made_at()))
                .note(format!("`{reconciler}` queries another, made at {}", index.made_at()));
            self.note_mistake(error.help("give each index a name of its own"));
        }
    }

    /// Makes the current step fail, whatever the reconciler goes on to do.
    pub fn note_mistake(&self, error: Error) {
        self.mistake.borrow_mut().get_or_insert(error);
    }

    pub fn take_mistake(&mut self) -> Result<()> {
        self.mistake.get_mut().take().map_or(Ok(()), Err)
    }
}
