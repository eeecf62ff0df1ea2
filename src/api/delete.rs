//! Deleting an object: at once, after a grace period, or behind finalizers.

use serde_json::json;

use super::{
    DeleteOptions, FOREGROUND_FINALIZER, Field, ORPHAN_FINALIZER, Outcome, Propagation, Refusal, Reply, Request,
};
use crate::object::{Kind, Object, Text, seconds};
use crate::trace::Fact;

impl Request<'_> {
    pub(super) fn delete(&self, stored: &Object, options: &DeleteOptions) -> Outcome {
        let (kind, meta) = (stored.kind(), stored.meta());
        self.kind.admit_deletion(stored)?;
        self.check_preconditions(stored, options)?;

        let grace = match meta.deletion_grace_seconds.filter(|_| meta.is_terminating()) {
            // A grace period that is running can only be shortened.
            Some(running @ 1..) if options.grace_seconds.is_none_or(|asked| asked >= running) => {
                return Ok(Reply::unchanged(stored));
            }
            Some(1..) | None => self.kind.grace_seconds(stored, options.grace_seconds),
            Some(_) => 0,
        };
        let finalizers = finalizers(stored, options.propagation, self.rules.orphans_by_default);
        if finalizers.is_empty() && grace == 0 && !matches!(kind, Kind::POD | Kind::NAMESPACE) {
            return Ok(self.remove(stored.clone()));
        }

        let mut fields = vec![
            Field::new("/metadata/finalizers", json!((!finalizers.is_empty()).then_some(finalizers))),
            Field::new(
                "/metadata/deletionTimestamp",
                json!(meta.terminating_since().unwrap_or(self.now) + seconds(grace)),
            ),
            match kind {
                Kind::NAMESPACE => Field::new("/status/phase", json!("Terminating")),
                _ => Field::new("/metadata/deletionGracePeriodSeconds", json!(grace)),
            },
        ];
        if !meta.is_terminating() && meta.generation > 0 {
            fields.push(Field::new("/metadata/generation", json!(meta.generation.saturating_add(1))));
        }
        if meta.is_terminating() && !stored.is_due_for_removal() && fields.iter().all(|field| field.is_as_in(stored)) {
            return Ok(Reply::unchanged(stored));
        }
        Ok(self.keep_or_remove(self.edited(stored, fields)?))
    }

    /// Stores the next version of an object, unless that version lets its deletion finish.
    pub(super) fn keep_or_remove(&self, object: Object) -> Reply {
        if object.is_due_for_removal() { self.remove(object) } else { Reply::modified(object) }
    }

    /// Takes the object out of the store.
    pub(super) fn remove(&self, object: Object) -> Reply {
        let others = self.kind.removed_with(&object, self.store);
        let facts = [&object].into_iter().chain(others).cloned().map(Fact::Deleted).collect();
        Reply::new(200, object, facts)
    }

    pub(super) fn check_preconditions(&self, stored: &Object, options: &DeleteOptions) -> Result<(), Refusal> {
        self.check_uid(stored, options.uid.as_deref())?;
        let actual = &stored.meta().resource_version;
        match options.resource_version.as_ref().filter(|expected| *expected != actual) {
            Some(expected) => Err(Refusal::conflict(
                self.key,
                format!("the precondition is resourceVersion {expected}, but the object has {actual}"),
            )),
            None => Ok(()),
        }
    }

    pub(super) fn check_uid(&self, stored: &Object, expected: Option<&str>) -> Result<(), Refusal> {
        let actual = &stored.meta().uid;
        match expected.filter(|expected| expected != actual) {
            Some(expected) => Err(Refusal::conflict(
                self.key,
                format!("the precondition is uid {expected}, but the object has {actual}"),
            )),
            None => Ok(()),
        }
    }
}

/// The object's finalizers, with the garbage collector's set as the policy asks.
fn finalizers(stored: &Object, propagation: Option<Propagation>, orphans_by_default: bool) -> Vec<Text> {
    let meta = stored.meta();
    let wanted = match propagation {
        Some(Propagation::Background) => None,
        Some(Propagation::Foreground) => Some(FOREGROUND_FINALIZER),
        Some(Propagation::Orphan) => Some(ORPHAN_FINALIZER),
        None if meta.has_finalizer(FOREGROUND_FINALIZER) => Some(FOREGROUND_FINALIZER),
        None if meta.has_finalizer(ORPHAN_FINALIZER) || orphans_by_default => Some(ORPHAN_FINALIZER),
        None => None,
    };
    let mut finalizers = meta.finalizers.to_vec();
    finalizers.retain(|held| {
        Some(held.as_str()) == wanted || ![ORPHAN_FINALIZER, FOREGROUND_FINALIZER].contains(&held.as_str())
    });
    finalizers.extend(wanted.filter(|wanted| !meta.has_finalizer(wanted)).map(Text::from));
    finalizers
}
