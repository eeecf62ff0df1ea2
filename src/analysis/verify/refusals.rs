//! Evidence that a controller tried a write and the server refused it.

use std::time::Duration;

use crate::analysis::narrate::{Warning, conditions};
use crate::api::{Action, Write};
use crate::object::{Key, Kind, Map, Text, Time};
use crate::store::{Change, Store};
use crate::trace::{Event, Fact};

/// A controller may be refused before we learn what it was reacting to.
const DISORDER: Duration = Duration::from_secs(1);

/// The latest refusal that concerns each object.
#[derive(Clone, Default)]
pub(super) struct Refusals(Map<Key, (Time, Text)>);

impl Refusals {
    pub fn see(&mut self, event: &Event, changes: &[Change]) {
        // A conflict or a missing object is a race, which the next try wins.
        if let Fact::Refused { key, code, message, .. } = &event.fact
            && ![404, 409].contains(code)
        {
            self.0.insert(
                key.clone(),
                (event.time, if message.is_empty() { format!("status {code}").into() } else { message.clone() }),
            );
        }
        for change in changes {
            match change.after().map(Warning::of) {
                None => drop(self.0.swap_remove(change.key())),
                Some(Some((warning, about))) if is_about_a_write(&warning.reason) => {
                    self.0.insert(about, (event.time, warning.message.clone()));
                }
                Some(_) => {}
            }
        }
    }

    /// The server's words, if `write` for `key` has been refused `since` it was wanted.
    pub fn excuse(&self, key: &Key, write: &Write, since: Time, store: &Store) -> Option<Text> {
        let makes_pods =
            write.key().kind() == Kind::POD && matches!(write.action(), Action::Generate(_) | Action::Delete(_));
        let failure = store
            .get(key)
            .and_then(conditions)
            .and_then(|all| all.get("ReplicaFailure"))
            .filter(|it| makes_pods && it.holds());
        // A warning about an object tells of its controller's writes to others, not of its own status.
        let concerned = [write.key().clone(), write.key().sibling(write.key().kind(), ""), key.clone()];
        let logged = concerned.iter().filter(|_| write.key() != key).filter_map(|subject| self.0.get(subject));
        let logged = logged.filter(|(time, _)| *time + DISORDER >= since).map(|(_, message)| message.clone()).next();
        failure.map(|failure| failure.message.clone()).or(logged)
    }
}

/// Such as `FailedCreate`, `FailedToUpdateEndpoint` and `ReplicaSetCreateError`.
fn is_about_a_write(reason: &str) -> bool {
    ["Create", "Update", "Delete"].iter().any(|verb| reason.contains(verb))
}
