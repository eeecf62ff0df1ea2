//! Writes by users and outside programs.

use super::{Engine, Observer};
use crate::api::{Outcome, Write};
use crate::trace::Origin;

impl<O: Observer> Engine<O> {
    /// Sends a write to the API server, as a user would.
    ///
    /// # Errors
    /// If the server refuses it.
    pub fn write(&mut self, write: &Write) -> Outcome {
        let reply = self.server.handle(&self.store, write, "", self.now)?;
        self.commit_all(&reply.facts, Origin::Recorded);
        Ok(reply)
    }
}
