//! Adopting and releasing: how a controller comes to own exactly what its selector matches.

use serde_json::json;

use crate::api::Write;
use crate::engine::{Queue, Unknown, View};
use crate::object::{Kind, Object, Selector};
use crate::store::{Change, Query};

pub(super) struct Claim<'a> {
    /// What the owner controls and still selects.
    pub owned: Vec<&'a Object>,
    /// The adoptions and releases that are due. Nothing else should be decided until they are made.
    pub writes: Vec<Write>,
}

/// Claims for `owner` the objects of `kind` that are `eligible`.
///
/// The view must have caught up: one that lags may hide that the owner is being deleted, and has just orphaned them.
pub(super) fn claim<'a>(
    owner: &Object,
    selector: &Selector,
    kind: Kind,
    eligible: impl Fn(&Object) -> bool,
    view: &View<'a>,
) -> Result<Claim<'a>, Unknown> {
    let mut selected = view.objects(kind, Query::Matching(owner.key().namespace(), selector))?;
    selected.retain(|object| eligible(object));
    if owner.owns_by_selector() {
        return Ok(Claim { owned: selected, writes: Vec::new() });
    }
    let is_ours = |object: &Object| object.meta().controller().is_some_and(|controller| controller.refers_to(owner));
    let (owned, mut orphans): (Vec<_>, Vec<_>) = selected.into_iter().partition(|object| is_ours(object));
    if owner.meta().is_terminating() {
        return Ok(Claim { owned, writes: Vec::new() });
    }

    let unselected = view.objects(kind, Query::OwnedBy(owner))?.into_iter();
    let unselected =
        unselected.filter(|object| is_ours(object) && !selector.matches(object.labels()) && eligible(object));
    let mut writes: Vec<Write> = unselected.map(|object| disown(object, |uid| uid == owner.meta().uid)).collect();

    orphans.retain(|object| object.meta().controller().is_none() && !object.meta().is_terminating());
    writes.extend(orphans.into_iter().map(|orphan| adopt(orphan, owner)));
    Ok(Claim { owned, writes })
}

fn adopt(orphan: &Object, owner: &Object) -> Write {
    let others = orphan.meta().owners.iter().filter(|other| !other.refers_to(owner)).cloned();
    let owners: Vec<_> = others.chain([owner.controller_ref()]).collect();
    Write::edit(orphan, [("/metadata/ownerReferences", json!(owners))])
}

/// Removes the owner references whose uid is picked by `is_removed`.
pub(super) fn disown(dependent: &Object, is_removed: impl Fn(&str) -> bool) -> Write {
    let owners: Vec<_> = dependent.meta().owners.iter().filter(|owner| !is_removed(&owner.uid)).collect();
    Write::edit(dependent, [("/metadata/ownerReferences", json!(owners))])
}

/// Queues the controller of a changed object if it is of one of `kinds` or, for an orphan, all that select it.
pub(super) fn queue_claimants(change: &Change, kinds: &[Kind], view: &View<'_>, queue: &mut Queue<'_>) {
    // Most changes leave the owners and labels as they are, and then one version speaks for the other.
    let is_reclaimed = change.alters(|object| (&object.meta().owners, object.labels()));
    for object in change.versions().take(if is_reclaimed { 2 } else { 1 }) {
        match object.meta().controller() {
            Some(controller) => queue.extend(kinds.contains(&controller.kind()).then(|| controller.key(object.key()))),
            None => {
                let selecting = kinds.iter().flat_map(|kind| view.seen(*kind, Query::Selecting(object)));
                queue.extend(selecting.map(|claimant| claimant.key().clone()));
            }
        }
    }
}
