//! `global-services`: one Service, and one set of slices, for the namesakes in several clusters.
//!
//! A key is that of the global Service or the copy of a slice. Its sources lie in any cluster.

mod services;
mod settings;
mod slices;
mod store;

use serde_json::json;
use settings::{Settings, is_mirrored, is_relevant_by_default, name_of};
pub use store::{GlobalService, GlobalServiceStore};

use super::FAMILY;
use crate::api::{Action, Outcome, Write};
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Setting, Spec, Unknown, View};
use crate::object::{Key, Kind, Map, Object, Set, Time};
use crate::store::Change;

#[derive(Clone, Default)]
pub(super) struct Mirror {
    settings: Settings,
    store: GlobalServiceStore,
    /// The source of each copy: of equally named slices, the one that changed last.
    copied_from: Map<Key, Key>,
    /// The global Services and copies whose last source was deleted.
    orphaned: Set<Key>,
    /// Those that it created or found in a list. It deletes them even if their source went before they appeared.
    owned: Set<Key>,
    author: Author,
}

/// Who writes in the mirror namespace, as far as has been seen.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Author {
    #[default]
    Nobody,
    /// Another mirror, or this one before a restart. The order in which it saw the clusters is unknown.
    Another,
    This,
}

impl Reconciler for Mirror {
    fn spec(&self) -> Spec {
        let spec = Spec::new("global-services")
            .family(FAMILY)
            .spans_clusters()
            .reads(Kind::SERVICE)
            // Copies are not declared as an output, or a trace without slices could not be shadowed.
            .reads_optional(Kind::ENDPOINT_SLICE)
            .reads_optional(Kind::NAMESPACE)
            .owns(Output::derived(Kind::SERVICE, is_mirrored));
        // A native log keeps the census, so the test for relevant objects cannot depend on a setting.
        if self.settings.has_default_selector() { spec.called_for_by(is_relevant_by_default) } else { spec }
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        self.settings.all()
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        if key.kind() == Kind::NAMESPACE {
            return;
        }
        if change.versions().any(|object| self.settings.is_source(object)) {
            let target = self.settings.target_of(key, view);
            let source = change.after().filter(|object| self.settings.is_source(object));
            let has_source = match key.kind() {
                Kind::SERVICE => self.observe_service(key, source, view),
                _ => self.observe_slice(key, source, &target),
            };
            if !has_source && view.peek(&target).is_some() {
                self.orphaned.insert(target.clone());
            } else {
                self.orphaned.swap_remove(&target);
            }
            queue.add(target);
        } else if self.settings.is_target(key, view) {
            self.observe_target(change, view, queue);
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // It does not watch what it writes, so nothing would correct a decision made on a stale view.
        cx.caught_up([key.kind(), Kind::NAMESPACE])?;
        if !cx.clusters().any(|view| view.cluster() == key.cluster()) {
            return Ok(Plan::none().report(format!(
                "the local cluster {} is not among {}",
                key.cluster(),
                cluster_names(cx).join(", ")
            )));
        }
        let existing = self.existing(key, cx)?;
        if let Some(unrecorded) = existing.and_then(|existing| unrecorded_cluster_in(existing, cx)) {
            let help = "name each cluster's trace as the mirror does, with CLUSTER=FILE";
            return Ok(
                Plan::none().report(format!("is not checked, as cluster {unrecorded} is not in the trace; {help}"))
            );
        }
        match key.kind() {
            Kind::SERVICE => self.plan_service(key, existing, cx),
            _ => self.plan_copy(key, existing, cx),
        }
    }

    fn written(&mut self, key: &Key, write: &Write, _outcome: &Outcome, _now: Time) {
        if matches!(write.action(), Action::Create(_)) {
            self.owned.insert(key.clone());
        }
        self.author = Author::This;
    }
}

impl Mirror {
    /// The real mirror does not watch what it writes.
    fn observe_target(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        if self.author == Author::Nobody && is_mirrored(change.object()) {
            self.author = Author::Another;
        }
        if change.before().is_none() && (self.owned.contains(key) || is_from_list(change.object(), view)) {
            self.owned.insert(key.clone());
            queue.add_if_driving(key.clone());
        }
        queue.recheck(key.clone());
        match (change.before(), change.after(), key.kind()) {
            (_, None, _) => {
                self.orphaned.swap_remove(key);
                self.owned.swap_remove(key);
            }
            // Its slices could not be planned until it was known who writes here.
            (None, _, Kind::SERVICE) if self.author == Author::This => queue.extend(self.copies_under(key, view)),
            (None, _, Kind::ENDPOINT_SLICE) if self.settings.syncs_slices => queue.add(key.clone()),
            _ => {}
        }
    }

    /// Deletes `existing`, which has no source, if that is up to this mirror.
    fn delete_if_owned(&self, existing: &Object) -> Plan {
        let key = existing.key();
        let syncs = key.kind() == Kind::ENDPOINT_SLICE && self.settings.syncs_slices;
        let is_due = syncs || self.orphaned.contains(key) || self.owned.contains(key);
        is_due.then(|| Write::delete(existing)).into_iter().collect()
    }

    /// The object at `key`. A trace of a cluster without a mirror need not cover the mirror
    /// namespace, and then nothing is there but what this run has made.
    fn existing<'a>(&self, key: &Key, view: &View<'a>) -> Result<Option<&'a Object>, Unknown> {
        let has_local_services = || {
            view.clusters()
                .any(|local| local.cluster() == key.cluster() && local.kinds().any(|kind| kind == Kind::SERVICE))
        };
        view.object(key).or_else(|unknown| match self.author {
            Author::This => Ok(view.peek(key)),
            Author::Nobody if key.kind() == Kind::SERVICE && has_local_services() => Ok(view.peek(key)),
            _ => Err(unknown),
        })
    }
}

/// Whether `object` is a mirror's and shows up by a list, which may be stale or late, and not by its creation.
fn is_from_list(object: &Object, view: &View<'_>) -> bool {
    let key = object.key();
    let is_listed = |view: View<'_>| view.cluster() == key.cluster() && view.has_listed(key.kind(), key.namespace());
    let is_old = || object.meta().created.is_some_and(|created| created < view.now());
    is_mirrored(object) && (is_old() || !view.clusters().any(is_listed))
}

/// Creates the object, and before it the mirror namespace, as installing the mirror would have.
fn create(key: &Key, body: serde_json::Value, view: &View<'_>) -> Plan {
    let namespace = key.sibling(Kind::NAMESPACE, key.namespace());
    let is_missing = matches!(view.object(&namespace), Ok(None));
    Plan::from_iter(is_missing.then(|| Write::create(&namespace, json!({})))).and([Write::create(key, body)])
}

fn cluster_names(view: &View<'_>) -> Vec<&'static str> {
    view.clusters().map(|view| name_of(view.cluster())).collect()
}

/// A cluster that `mirrored` has sources in, and that the trace lacks.
fn unrecorded_cluster_in<'a>(mirrored: &'a Object, view: &View<'_>) -> Option<&'a str> {
    let known = cluster_names(view);
    let mut named = services::clusters_of(mirrored).chain(mirrored.labels().get(slices::CLUSTER_LABEL));
    named.find(|name| !known.contains(name))
}
