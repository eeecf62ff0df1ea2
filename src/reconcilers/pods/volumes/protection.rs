//! `volume-protection`: keeps a claim from going while a pod uses it, and a volume while it is bound.

use super::is_mark;
use crate::api::Write;
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{CLAIM_PROTECTION, CLAIMS, ClaimVolume, PODS, Pod, VOLUME_PROTECTION, VOLUMES, Volume};
use crate::object::{Key, Kind, Object};
use crate::reconcilers::pods::FAMILY;
use crate::store::{Change, Index, Query};

const BY_CLAIM: Index =
    Index::new("kreplay/used-claim", |pod| claims_used_by(pod).iter().map(|claim| claim.path().into()).collect());

#[derive(Clone)]
pub(in crate::reconcilers::pods) struct VolumeProtection;

impl Reconciler for VolumeProtection {
    fn spec(&self) -> Spec {
        // The finalizers alone are no mark, since admission adds them. The volume controller is in the same program.
        let is_protected = |object: &Object| is_mark(object) && object.meta().has_finalizer(finalizer_of(object));
        Spec::new("volume-protection")
            .family(FAMILY)
            .marked_by(is_protected)
            .reads_any([CLAIMS.into(), VOLUMES.into()])
            .reads_optional(PODS)
            .keeps_pods_apart()
    }

    fn observe(&mut self, change: &Change, _view: &View<'_>, queue: &mut Queue<'_>) {
        if change.key().kind() != Kind::POD {
            queue.add(change.key().clone());
        } else if change.after().is_none() {
            queue.extend(claims_used_by(change.object()));
        } else {
            claims_used_by(change.object()).into_iter().for_each(|claim| queue.recheck(claim));
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(object) = cx.object(key)? else { return Ok(Plan::none()) };
        let finalizer = finalizer_of(object);
        Ok(match (object.meta().is_terminating(), object.meta().has_finalizer(finalizer)) {
            (false, false) => Write::add_finalizer(object, finalizer).into(),
            (true, true) if !is_in_use(object, cx)? => Write::remove_finalizer(object, finalizer).into(),
            _ => Plan::none(),
        })
    }
}

fn finalizer_of(object: &Object) -> &'static str {
    if object.kind() == Kind::PERSISTENT_VOLUME { VOLUME_PROTECTION } else { CLAIM_PROTECTION }
}

fn is_in_use(object: &Object, cx: &Context<'_>) -> Result<bool, Unknown> {
    if object.kind() == Kind::PERSISTENT_VOLUME {
        return Ok(object.view::<Volume>()?.status.phase == "Bound");
    }
    // A pod that the view lacks would lose its volume.
    cx.caught_up([Kind::POD])?;
    let key = object.key();
    let users = cx.seen(PODS, Query::Indexed(BY_CLAIM, &key.path()));
    Ok(!users.is_empty() || !cx.has_listed(PODS, key.namespace()))
}

/// A pod uses its claims from when it has a node until it is gone, even if it has finished.
fn claims_used_by(pod: &Object) -> Vec<Key> {
    let Some(spec) = pod.view::<Pod>().ok().map(|pod| &pod.spec).filter(|spec| !spec.node_name.is_empty()) else {
        return Vec::new();
    };
    let name = |it: &ClaimVolume| it.named_claim().map_or_else(|| format!("{}-{}", pod.name(), it.name), Into::into);
    spec.claim_volumes.iter().map(|volume| pod.key().sibling(CLAIMS, &name(volume))).collect()
}
