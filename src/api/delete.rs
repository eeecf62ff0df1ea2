//! Deleting an object: at once, after a grace period, or behind finalizers.

use serde_json::json;

use super::{DeleteOptions, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Outcome, Propagation, Refusal, Reply, Request};
use crate::object::schema::Definition;
use crate::object::tree::Tree;
use crate::object::views::Pod;
use crate::object::{Kind, Object, Text, seconds};
use crate::store::Query;
use crate::trace::Fact;

const PERMANENT_NAMESPACES: [&str; 3] = ["default", "kube-system", "kube-public"];

impl Request<'_> {
    pub(super) fn delete(&self, stored: &Object, options: &DeleteOptions) -> Outcome {
        let (kind, meta) = (stored.kind(), stored.meta());
        if kind == Kind::NAMESPACE && PERMANENT_NAMESPACES.contains(&stored.name()) {
            return Err(Refusal::forbidden(self.key, "this namespace may not be deleted"));
        }
        self.check_preconditions(stored, options)?;

        let grace = match meta.deletion_grace_seconds.filter(|_| meta.is_terminating()) {
            // A grace period that is running can only be shortened.
            Some(running @ 1..) if options.grace_seconds.is_none_or(|asked| asked >= running) => {
                return Ok(Reply::unchanged(stored));
            }
            Some(1..) | None => grace_seconds(stored, options),
            Some(_) => 0,
        };
        let finalizers = finalizers(stored, options.propagation);
        if finalizers.is_empty() && grace == 0 && !matches!(kind, Kind::POD | Kind::NAMESPACE) {
            return Ok(self.remove(stored.clone()));
        }

        let was = stored.tree();
        let mut tree = was.clone();
        tree.set("/metadata/finalizers", (!finalizers.is_empty()).then(|| json!(finalizers)));
        tree.set("/metadata/deletionTimestamp", json!(meta.terminating_since().unwrap_or(self.now) + seconds(grace)));
        if kind == Kind::NAMESPACE {
            tree.set("/status/phase", "Terminating");
        } else {
            tree.set("/metadata/deletionGracePeriodSeconds", grace);
        }
        if !meta.is_terminating() && meta.generation > 0 {
            tree.set("/metadata/generation", meta.generation.saturating_add(1));
        }
        if tree == was && !stored.is_released() {
            return Ok(Reply::unchanged(stored));
        }
        let object = self.new_version(&mut tree, Some(stored))?;
        Ok(self.keep_or_remove(object))
    }

    /// Stores the next version of an object, unless that version lets its deletion finish.
    pub(super) fn keep_or_remove(&self, object: Object) -> Reply {
        if object.is_released() { self.remove(object) } else { Reply::modified(object) }
    }

    /// Takes the object out of the store. A Service takes its Endpoints along, and a definition its objects.
    pub(super) fn remove(&self, object: Object) -> Reply {
        let along = match object.kind() {
            Kind::SERVICE => self.store.get(&self.key.namesake(Kind::ENDPOINTS)).into_iter().collect(),
            Kind::CUSTOM_RESOURCE_DEFINITION => {
                let defined = |found: &Definition| self.store.select(self.key.cluster(), found.kind, Query::All);
                object.view().map(defined).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        let facts = [&object].into_iter().chain(along).cloned().map(Fact::Deleted).collect();
        Reply { code: 200, object, facts }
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

/// Only a pod that may be running has something to stop.
fn grace_seconds(stored: &Object, options: &DeleteOptions) -> i64 {
    let pod = (stored.kind() == Kind::POD).then(|| stored.view::<Pod>().ok()).flatten();
    let Some(pod) = pod.filter(|pod| !pod.spec.node_name.is_empty() && !pod.is_finished()) else { return 0 };
    match options.grace_seconds.or(pod.spec.termination_grace_period_seconds).unwrap_or(0) {
        ..0 => 1,
        grace => grace,
    }
}

/// The object's finalizers, with the garbage collector's set as the policy asks.
fn finalizers(stored: &Object, propagation: Option<Propagation>) -> Vec<Text> {
    let meta = stored.meta();
    let wanted = match propagation {
        Some(Propagation::Background) => None,
        Some(Propagation::Foreground) => Some(FOREGROUND_FINALIZER),
        Some(Propagation::Orphan) => Some(ORPHAN_FINALIZER),
        None if meta.has_finalizer(FOREGROUND_FINALIZER) => Some(FOREGROUND_FINALIZER),
        // ReplicationControllers keep the default from before there was a garbage collector.
        None if meta.has_finalizer(ORPHAN_FINALIZER) || stored.kind() == Kind::REPLICATION_CONTROLLER => {
            Some(ORPHAN_FINALIZER)
        }
        None => None,
    };
    let mut finalizers = meta.finalizers.to_vec();
    finalizers.retain(|held| {
        Some(held.as_str()) == wanted || ![ORPHAN_FINALIZER, FOREGROUND_FINALIZER].contains(&held.as_str())
    });
    finalizers.extend(wanted.filter(|wanted| !meta.has_finalizer(wanted)).map(Text::from));
    finalizers
}
