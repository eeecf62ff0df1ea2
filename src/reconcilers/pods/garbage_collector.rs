//! `garbage-collector`: deletes objects whose owners are gone, and carries out the propagation policies.

use std::time::Duration;

use serde_json::json;

use super::FAMILY;
use super::claim::disown;
use crate::api::{DeleteOptions, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation, Write};
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::kinds;
use crate::object::{Key, Kind, Object, OwnerRef, Set};
use crate::reconcilers::marks::controller_manager;
use crate::store::{Change, Query};

/// How long the real collector may take to learn of a new custom kind.
const DISCOVERY_PERIOD: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct GarbageCollector;

#[derive(PartialEq, Eq)]
enum OwnerState {
    Live,
    /// Deleted in the foreground, and waiting for its dependents to go.
    Waiting,
    Gone,
}

impl Reconciler for GarbageCollector {
    fn spec(&self) -> Spec {
        controller_manager("garbage-collector", FAMILY).keeps_namespaces_apart().reads_everything().tends_derived()
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        if !change.alters(|object| (&object.meta().owners, &object.meta().finalizers, object.meta().is_terminating())) {
            return;
        }
        let object = change.object();
        if !object.meta().owners.is_empty() || object.meta().is_terminating() || change.before().is_some() {
            queue.add(object.key().clone());
        }
        if change.after().is_none_or(waits_for_dependents) {
            queue.extend(dependents(object, view).map(|dependent| dependent.key().clone()));
        }
        if change.before().is_none() {
            // Kinds arrive out of order, so a dependent may have been taken for garbage a moment ago.
            dependents(object, view).for_each(|dependent| queue.recheck(dependent.key().clone()));
        }
        let owners = change.versions().flat_map(|version| version.meta().owners.iter());
        let owners = owners.filter_map(|owner| view.peek(&place_of(owner, object.key(), view)));
        queue.extend(owners.filter(|owner| owner.meta().is_terminating()).map(|owner| owner.key().clone()));
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // An owner that a view lacks would be taken for gone, and a dependent would not be orphaned.
        cx.caught_up(cx.fresh().kinds())?;
        let Some(object) = cx.object(key)? else { return Ok(Plan::none()) };
        let plan = if object.meta().is_terminating() { finish_deletion(object, cx) } else { collect(object, cx) }?;
        let mut kinds = object.meta().owners.iter().map(OwnerRef::kind).chain([key.kind()]);
        Ok(if kinds.any(Kind::is_custom) { plan.within(DISCOVERY_PERIOD) } else { plan })
    }
}

/// Removes the finalizer `orphan` or `foregroundDeletion` once its work is done.
fn finish_deletion(owner: &Object, view: &View<'_>) -> Result<Plan, Unknown> {
    let Some(finalizer) =
        [ORPHAN_FINALIZER, FOREGROUND_FINALIZER].into_iter().find(|name| owner.meta().has_finalizer(name))
    else {
        return Ok(Plan::none());
    };
    let mut plan = Plan::none();
    for dependent in dependents(owner, view) {
        if finalizer == ORPHAN_FINALIZER {
            plan = plan.and([disown(dependent, |uid| uid == owner.meta().uid)]);
        } else if dependent
            .meta()
            .owners
            .iter()
            .any(|link| link.refers_to(owner) && link.block_owner_deletion == Some(true))
        {
            return Ok(Plan::none());
        }
    }
    Ok(plan.and(knows_all_dependents(owner, view)?.then(|| Write::remove_finalizer(owner, finalizer))))
}

fn collect(object: &Object, view: &View<'_>) -> Result<Plan, Unknown> {
    let owners = &object.meta().owners;
    let states = owners.iter().map(|owner| state_of(owner, object.key(), view)).collect::<Result<Vec<_>, _>>()?;
    if states.iter().all(|state| *state == OwnerState::Live) {
        return Ok(Plan::none());
    }
    if states.contains(&OwnerState::Live) {
        let leaving = owners.iter().zip(&states).filter(|(_, state)| **state != OwnerState::Live);
        let leaving: Set<&str> = leaving.map(|(owner, _)| owner.uid.as_str()).collect();
        return Ok(disown(object, |uid| leaving.contains(uid)).into());
    }

    let is_awaited = states.contains(&OwnerState::Waiting);
    // A dependent that waits too may be waiting for this very object. Unblocking breaks the cycle.
    if is_awaited
        && owners.iter().any(|owner| owner.block_owner_deletion == Some(true))
        && dependents(object, view).any(waits_for_dependents)
    {
        let unblocked: Vec<_> =
            owners.iter().map(|owner| OwnerRef { block_owner_deletion: Some(false), ..owner.clone() }).collect();
        return Ok(Write::edit(object, [("/metadata/ownerReferences", json!(unblocked))]).into());
    }
    let propagation = if (is_awaited && dependents(object, view).next().is_some())
        || object.meta().has_finalizer(FOREGROUND_FINALIZER)
    {
        Propagation::Foreground
    } else if object.meta().has_finalizer(ORPHAN_FINALIZER) {
        Propagation::Orphan
    } else {
        Propagation::Background
    };
    // The version guards against an adoption that the view has not shown yet.
    let resource_version = Some(object.meta().resource_version.clone());
    let options = DeleteOptions { propagation: Some(propagation), resource_version, ..DeleteOptions::of(object) };
    Ok(Write::delete_with(object.key(), options).into())
}

fn state_of(owner: &OwnerRef, dependent: &Key, view: &View<'_>) -> Result<OwnerState, Unknown> {
    let key = place_of(owner, dependent, view);
    // A cluster-wide object cannot name a namespaced owner. The real collector leaves it alone.
    if key.namespace().is_empty() && key.kind().built_in().is_some_and(|kind| kind.namespaced) {
        return Ok(OwnerState::Live);
    }
    let found = view.object(&key)?;
    Ok(match found.filter(|found| owner.refers_to(found)) {
        Some(found) if waits_for_dependents(found) => OwnerState::Waiting,
        Some(_) => OwnerState::Live,
        None if !view.is_recorded(key.kind()) || is_retired(owner, key.kind()) => OwnerState::Live,
        None => OwnerState::Gone,
    })
}

/// The real collector cannot look an owner up by a version that is no longer served, and never gives up trying.
fn is_retired(owner: &OwnerRef, kind: Kind) -> bool {
    let is_preview = ["alpha", "beta"].iter().any(|stage| owner.api_version.contains(stage));
    is_preview && kind.built_in().is_some_and(|kind| owner.api_version != kind.api_version)
}

/// A reference does not say whether its kind is namespaced, which for a custom kind only an object shows.
fn place_of(owner: &OwnerRef, dependent: &Key, view: &View<'_>) -> Key {
    let nearby = owner.key(dependent);
    let cluster_wide = || Key::new(nearby.cluster(), nearby.kind(), "", nearby.name());
    nearby.kind().built_in().is_none().then(cluster_wide).filter(|key| view.peek(key).is_some()).unwrap_or(nearby)
}

fn waits_for_dependents(object: &Object) -> bool {
    object.meta().is_terminating() && object.meta().has_finalizer(FOREGROUND_FINALIZER)
}

fn dependents<'a>(owner: &'a Object, view: &View<'a>) -> impl Iterator<Item = &'a Object> + use<'a> {
    let view = *view;
    view.kinds().flat_map(move |kind| view.seen(kind, Query::OwnedBy(owner)))
}

/// A dependent of a kind that was not recorded could be holding the owner.
fn knows_all_dependents(owner: &Object, view: &View<'_>) -> Result<bool, Unknown> {
    if view.sees_everything_in(owner.key().namespace()) {
        return Ok(true);
    }
    let Some(usual) = kinds::of(owner.kind()).dependents() else { return Ok(false) };
    view.objects(usual, Query::OwnedBy(owner)).map(|_| true)
}
