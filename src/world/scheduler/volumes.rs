//! A pod's claims: where the bound ones can be mounted, and how those that wait for a pod get a volume on its node.

use serde::Deserialize;
use serde_json::json;

use super::rejection::Rejection;
use super::{Tenant, is_placed};
use crate::api::Write;
use crate::engine::View;
use crate::object::tree::annotation;
use crate::object::views::{CLAIMS, Claim, PODS, SELECTED_NODE, STORAGE_CLASSES, StorageClass, VOLUMES, Volume};
use crate::object::{Object, Set, Text, Typed};
use crate::store::Query;

const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";

#[derive(Default)]
pub(super) struct Mounts<'a> {
    /// The volumes of the claims that are bound.
    bound: Vec<Typed<'a, Volume>>,
    waiting: Vec<WaitingClaim<'a>>,
    lacks_volume: bool,
    /// Whether another pod has a claim that only one may have.
    is_taken: bool,
}

/// A claim of a class with `WaitForFirstConsumer`.
struct WaitingClaim<'a> {
    claim: Typed<'a, Claim>,
    class: Typed<'a, StorageClass>,
    /// The volume that is reserved for it, or else all that suit it, the smallest first.
    volumes: Vec<Typed<'a, Volume>>,
}

impl<'a> Mounts<'a> {
    /// Fails with the reason if no node will do. A claim that a trace leaves unknown asks for nothing.
    pub fn of(tenant: Tenant<'a>, view: &View<'a>) -> Result<Self, String> {
        let mut mounts = Self::default();
        for name in tenant.pod.view().claims().filter(|_| view.is_recorded(CLAIMS)).collect::<Set<_>>() {
            let Ok(claim) = view.get(CLAIMS, &tenant.pod.key().sibling(CLAIMS, name)) else { continue };
            let claim = claim.ok_or_else(|| format!("persistentvolumeclaim {name:?} not found"))?;
            let volume = &claim.spec.volume_name;
            if claim.status.phase == "Lost" {
                return Err(format!(
                    "persistentvolumeclaim {name:?} bound to non-existent persistentvolume {volume:?}"
                ));
            }
            if claim.meta().is_terminating() {
                return Err(format!("persistentvolumeclaim {name:?} is being deleted"));
            }
            mounts.is_taken |= is_taken(claim, view);
            if !claim.is_bound() {
                mounts.waiting.extend(WaitingClaim::of(claim, view)?);
            } else if let Ok(volume) = view.get(VOLUMES, &claim.key().sibling(VOLUMES, volume)) {
                mounts.lacks_volume |= volume.is_none() && view.is_recorded(VOLUMES);
                mounts.bound.extend(volume);
            }
        }
        // The smallest claims pick first, as they do in the real scheduler.
        mounts.waiting.sort_by_key(|waiting| waiting.claim.size());
        Ok(mounts)
    }

    pub fn check(&self, node: &Object) -> Result<(), Rejection> {
        if self.is_taken {
            Err(Rejection::by_pods(
                "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod",
            ))
        } else if self.lacks_volume {
            Err(Rejection::by_node("node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)"))
        } else if !self.bound.iter().all(|volume| volume.reaches(node)) {
            Err(Rejection::by_node("node(s) didn't match PersistentVolume's node affinity"))
        } else if self.assign(node).is_none() {
            Err(Rejection::by_node("node(s) didn't find available persistent volumes to bind"))
        } else {
            Ok(())
        }
    }

    /// What is still to be asked for the waiting claims to be bound on `node`. `None` if no claim waits.
    pub fn requests(&self, node: &Object) -> Option<Vec<Write>> {
        let volumes = self.assign(node).filter(|volumes| !volumes.is_empty())?;
        Some(self.waiting.iter().zip(volumes).filter_map(|(waiting, volume)| waiting.request(volume, node)).collect())
    }

    /// For each waiting claim an existing volume, or `None` if one is to be provisioned.
    fn assign(&self, node: &Object) -> Option<Vec<Option<Typed<'a, Volume>>>> {
        let mut taken = Set::default();
        let assign = |waiting: &WaitingClaim<'a>| {
            let volume = waiting.volumes.iter().find(|volume| volume.reaches(node) && taken.insert(volume.name()));
            (volume.is_some() || waiting.can_be_provisioned_on(node)).then_some(volume.copied())
        };
        self.waiting.iter().map(assign).collect()
    }
}

impl<'a> WaitingClaim<'a> {
    /// Fails for a claim that should have been bound without a pod.
    fn of(claim: Typed<'a, Claim>, view: &View<'a>) -> Result<Option<Self>, String> {
        let Ok(class) = view.get(STORAGE_CLASSES, &claim.key().sibling(STORAGE_CLASSES, claim.class_name())) else {
            return Ok(None);
        };
        const UNBOUND: &str = "pod has unbound immediate PersistentVolumeClaims";
        let class = class.filter(|class| class.waits_for_consumer()).ok_or(UNBOUND)?;
        let all = view.seen(VOLUMES, Query::All).into_iter().filter_map(|volume| volume.typed::<Volume>().ok());
        let mut volumes: Vec<_> = all.filter(|volume| volume.suits(claim)).collect();
        if selected_node(claim).is_some() || volumes.iter().any(|volume| volume.is_reserved_for(claim)) {
            volumes.retain(|volume| volume.is_reserved_for(claim));
        } else if !claim.spec.volume_name.is_empty() {
            return Err(UNBOUND.into());
        }
        volumes.sort_by_key(|volume| volume.size());
        Ok(Some(Self { claim, class, volumes }))
    }

    fn can_be_provisioned_on(&self, node: &Object) -> bool {
        self.class.provisions()
            && !self.volumes.iter().any(|volume| volume.is_reserved_for(self.claim))
            && selected_node(self.claim).is_none_or(|selected| selected == node.name())
            && self.class.object().view::<AllowedTopologies>().is_ok_and(|allowed| allowed.include(node))
    }

    /// Reserves `volume`, or asks the provisioner for one on `node`, unless that has been done.
    fn request(&self, volume: Option<Typed<'_, Volume>>, node: &Object) -> Option<Write> {
        let claim = self.claim;
        let Some(volume) = volume else {
            let selection = [(annotation(SELECTED_NODE), json!(node.name()))];
            return selected_node(claim).is_none().then(|| Write::edit(claim.object(), selection));
        };
        let reference = json!({
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "namespace": claim.key().namespace(),
            "name": claim.name(),
            "uid": claim.meta().uid,
        });
        let reservation = [("/spec/claimRef".to_owned(), reference), (annotation(BOUND_BY_CONTROLLER), json!("yes"))];
        (!volume.is_reserved_for(claim)).then(|| Write::edit(volume.object(), reservation))
    }
}

fn selected_node(claim: Typed<'_, Claim>) -> Option<&str> {
    claim.object().annotations().ok()?.get(SELECTED_NODE)
}

fn is_taken(claim: Typed<'_, Claim>, view: &View<'_>) -> bool {
    let mounts = |other: Tenant<'_>| is_placed(other.pod) && other.pod.view().claims().any(|name| name == claim.name());
    claim.spec.access_modes.iter().any(|mode| mode == "ReadWriteOncePod")
        && view.seen(PODS, Query::InNamespace(claim.key().namespace())).into_iter().filter_map(Tenant::of).any(mounts)
}

/// Where a StorageClass makes volumes: on the nodes that meet any of the terms, or everywhere.
#[derive(Deserialize)]
struct AllowedTopologies {
    #[serde(default, rename = "allowedTopologies")]
    terms: Vec<TopologyTerm>,
}

#[derive(Deserialize)]
struct TopologyTerm {
    #[serde(default, rename = "matchLabelExpressions")]
    labels: Vec<TopologyLabel>,
}

#[derive(Deserialize)]
struct TopologyLabel {
    key: Text,
    values: Vec<Text>,
}

impl AllowedTopologies {
    fn include(&self, node: &Object) -> bool {
        let is_met =
            |label: &TopologyLabel| label.values.iter().any(|value| node.labels().get(&label.key) == Some(value));
        self.terms.is_empty() || self.terms.iter().any(|term| term.labels.iter().all(is_met))
    }
}
