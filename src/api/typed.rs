//! Writes that most controllers need, built from the plain ones.

use serde::Serialize;
use serde_json::json;

use super::{Subresource, Write};
use crate::object::tree::Tree;
use crate::object::views::Condition;
use crate::object::{Key, Object};

impl Write {
    /// Creates the object at `key` with `owner` as its controller, so that it is collected with it. The `body` may be
    /// of any type that serializes to a manifest.
    ///
    /// # Panics
    /// If `body` cannot be written as JSON.
    pub fn create_owned(owner: &Object, key: &Key, body: &impl Serialize) -> Self {
        let mut body = json!(body);
        body.push("/metadata/ownerReferences", json!(owner.controller_ref()));
        Self::create(key, body)
    }

    /// Sets one of `status.conditions` and leaves the others as they are; `None` if it says that already.
    ///
    /// Its `lastTransitionTime` moves only with its status, and its `observedGeneration` is the object's generation.
    pub fn set_condition(object: &Object, mut condition: Condition) -> Option<Self> {
        const PATH: &str = "/status/conditions";
        let generation = object.meta().generation;
        condition.observed_generation = (generation > 0).then_some(generation);
        let (mut wanted, mut conditions) = (json!(condition), object.tree().items(PATH).to_vec());
        match conditions.iter_mut().find(|present| present["type"] == wanted["type"]) {
            Some(present) => {
                let is_same = |field: &str| present[field] == wanted[field];
                if ["status", "reason", "message", "observedGeneration"].into_iter().all(is_same) {
                    return None;
                }
                if is_same("status") {
                    wanted.copy_from(present, "/lastTransitionTime");
                }
                *present = wanted;
            }
            None => conditions.push(wanted),
        }
        Some(Self::edit(object, [(PATH, conditions.into())]).to(Subresource::Status))
    }
}
