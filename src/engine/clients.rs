//! Writes by users and outside programs.

use super::memo::Sender;
use super::{Engine, Observer};
use crate::api::{Gate, Outcome, Write};
use crate::object::Text;
use crate::trace::Event;

/// The field manager of a client that gives no name.
const UNNAMED: &str = "unknown";

impl<O: Observer> Engine<O> {
    /// Sends a write to the API server, as a user would.
    ///
    /// # Errors
    /// If the server refuses it.
    pub fn write(&mut self, write: &Write) -> Outcome {
        self.write_as("", write)
    }

    /// As [`Engine::write`], by a client of this name. Its events name it, and so do `managedFields` if they are kept.
    ///
    /// # Errors
    /// If the server refuses it.
    pub fn write_as(&mut self, client: &str, write: &Write) -> Outcome {
        let writer: Option<Text> = (!client.is_empty()).then(|| client.into());
        let reply = self.answer_to(write, Sender::Client(writer.clone().unwrap_or(UNNAMED.into()))).0?;
        for fact in &reply.facts {
            self.commit(&Event { writer: writer.clone(), ..Event::new(self.now, fact.clone()) });
        }
        Ok(reply)
    }

    /// What `write` would come to. Nothing changes.
    ///
    /// # Errors
    /// If the server would refuse it.
    pub fn dry_run(&self, write: &Write) -> Outcome {
        self.server.dry_run(&self.store, write, self.now)
    }

    /// Gives the object at `key` a new version and changes nothing else, as a write to its `managedFields` does.
    #[cfg(feature = "live")]
    pub(crate) fn touch(&mut self, key: &crate::object::Key) {
        use crate::object::tree::Tree;
        let Some(object) = self.store.get(key) else { return };
        let mut tree = object.tree();
        tree.set("/metadata/resourceVersion", self.store.next_version(key.cluster()).to_string());
        if let Ok(touched) = object.with_tree(&tree) {
            self.commit(&Event::new(self.now, crate::trace::Fact::Modified(touched)));
        }
    }

    /// From now on the server keeps `managedFields` for every write, and gives every deletion a
    /// resourceVersion, as a real one does. Otherwise only [`Write::apply`] gives fields an owner.
    pub fn keep_full_metadata(&mut self) {
        self.server.full_metadata = true;
    }

    /// From now on the server refuses what `gate` refuses.
    pub(crate) fn refuse_with(&mut self, gate: Gate) {
        self.server.gate = Some(gate);
    }

    /// From now on `managedFields` have each writer under the name that `manager_of` gives it.
    pub(crate) fn name_managers(&mut self, manager_of: fn(&str) -> &str) {
        self.server.manager_of = Some(manager_of);
    }
}
