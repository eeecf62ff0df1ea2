//! `provisioner`: plays the provisioner of every StorageClass, and brings a default class.

use serde_json::json;

use super::FAMILY;
use crate::api::Write;
use crate::engine::{ApiEvent, Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::tree::Tree;
use crate::object::views::{
    CLAIMS, Claim, DEFAULT_CLASS, DEFAULT_CLASS_ANNOTATION, NODES, PROVISIONED_BY, SELECTED_NODE, STORAGE_CLASSES,
    STORAGE_PROVISIONER, VOLUMES, Volume, ZONE_LABEL,
};
use crate::object::{Cluster, Key, Kind, Typed};
use crate::store::Change;

#[derive(Clone)]
pub(super) struct Provisioner;

impl Reconciler for Provisioner {
    fn spec(&self) -> Spec {
        let spec = Spec::new("provisioner").family(FAMILY).reads(CLAIMS).reads(VOLUMES);
        spec.reads_optional(STORAGE_CLASSES).reads_optional(NODES).stands_in(default_class)
    }

    fn observe(&mut self, change: &Change, _view: &View<'_>, queue: &mut Queue<'_>) {
        if matches!(change.key().kind(), Kind::PERSISTENT_VOLUME_CLAIM | Kind::PERSISTENT_VOLUME) {
            queue.add(change.key().clone());
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        cx.caught_up([CLAIMS.into(), VOLUMES.into(), STORAGE_CLASSES.into(), NODES.into()])?;
        match cx.object(key)?.filter(|object| !object.meta().is_terminating()) {
            None => Ok(Plan::none()),
            Some(volume) if key.kind() == Kind::PERSISTENT_VOLUME => reclaim(volume.typed()?),
            Some(claim) => provision(claim.typed()?, cx),
        }
    }
}

fn default_class(cluster: Cluster) -> Vec<Write> {
    let class =
        json!({"metadata": {"annotations": {DEFAULT_CLASS_ANNOTATION: "true"}}, "provisioner": "kreplay/provisioner"});
    vec![Write::create(&Key::new(cluster, STORAGE_CLASSES, "", DEFAULT_CLASS), class)]
}

/// A volume for a scheduled pod lies in the zone of its node, as a cloud's disk does.
fn provision(claim: Typed<'_, Claim>, view: &View<'_>) -> Result<Plan, Unknown> {
    let (key, annotations) = (claim.key(), claim.object().annotations()?);
    let volume_key = key.sibling(VOLUMES, &format!("pvc-{}", claim.meta().uid));
    let is_handed_over = annotations.get(STORAGE_PROVISIONER).is_some() && claim.spec.volume_name.is_empty();
    if !is_handed_over || claim.spec.selector.is_some() || view.object(&volume_key)?.is_some() {
        return Ok(Plan::none());
    }
    let Some(class) = view.get(STORAGE_CLASSES, &key.sibling(STORAGE_CLASSES, claim.class_name()))? else {
        return Ok(Plan::none());
    };
    let node = annotations.get(SELECTED_NODE).and_then(|name| view.peek(&key.sibling(NODES, name)));
    let affinity = node.and_then(|node| node.labels().get(ZONE_LABEL)).map(|zone| {
        json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": ZONE_LABEL, "operator": "In", "values": [zone]}]}]}})
    });
    let asked = claim.object().tree();
    let mut volume = json!({
        "metadata": {"annotations": {PROVISIONED_BY: class.provisioner}},
        "spec": {
            "capacity": {"storage": asked.at("/spec/resources/requests/storage")},
            "claimRef": claim.reference(),
            "hostPath": {"path": format!("/var/lib/volumes/{}", volume_key.name())},
            "persistentVolumeReclaimPolicy": class.reclaim_policy,
            "storageClassName": class.name(),
        },
    });
    volume.set("/spec/nodeAffinity", affinity);
    for path in ["/spec/accessModes", "/spec/volumeMode", "/spec/volumeAttributesClassName"] {
        volume.copy_from(&asked, path);
    }
    let message = format!("Successfully provisioned volume {}", volume_key.name());
    Ok(Plan::from(Write::create(&volume_key, volume)).record([ApiEvent::normal(
        claim.object(),
        "ProvisioningSucceeded",
        message,
    )]))
}

fn reclaim(volume: Typed<'_, Volume>) -> Result<Plan, Unknown> {
    let is_unwanted = volume.status.phase == "Released" && volume.spec.persistent_volume_reclaim_policy == "Delete";
    let is_own = volume.object().annotations()?.get(PROVISIONED_BY).is_some();
    Ok(Plan::none().and((is_unwanted && is_own).then(|| Write::delete(volume.object()))))
}
