//! Finding a volume for a claim, and binding the two.

use std::time::Duration;

use serde_json::{Value, json};

use super::phases::{claim_phase, volume_phase};
use super::{BIND_COMPLETED, is_annotated};
use crate::api::Write;
use crate::engine::{ApiEvent, Context, Plan, Unknown, View};
use crate::object::tree::annotation;
use crate::object::views::{
    BOUND_BY_CONTROLLER, Claim, SELECTED_NODE, STORAGE_CLASSES, STORAGE_PROVISIONER, StorageClass, VOLUMES, Volume,
    default_class,
};
use crate::object::{Key, Object, Typed};
use crate::store::{Index, Query};

const BY_CLAIM: Index = Index::new("kreplay/claim", |volume| {
    let claim = volume.typed::<Volume>().ok().and_then(Typed::claim_key);
    claim.map(|claim| claim.path().into()).into_iter().collect()
});

const FREE_BY_CLASS: Index =
    Index::new("kreplay/free", |volume| as_free(volume).map(|free| free.class_name().into()).into_iter().collect());

/// The volumes that are bound to a claim of this name, or reserved for one.
pub(super) fn volumes_naming<'a>(claim: &Key, view: &View<'a>) -> Vec<&'a Object> {
    view.seen(VOLUMES, Query::Indexed(BY_CLAIM, &claim.path()))
}

pub(super) fn as_free(volume: &Object) -> Option<Typed<'_, Volume>> {
    volume.typed::<Volume>().ok().filter(|volume| volume.spec.claim_ref.is_none() && volume.status.phase == "Available")
}

pub(super) fn sync(claim: Typed<'_, Claim>, cx: &Context<'_>) -> Result<Plan, Unknown> {
    let name = &claim.spec.volume_name;
    let volume = if name.is_empty() { None } else { cx.get(VOLUMES, &claim.key().sibling(VOLUMES, name))? };
    let is_open = |volume: Typed<'_, Volume>| volume.spec.claim_ref.is_none() || volume.is_reserved_for(claim);
    if is_annotated(claim.object(), BIND_COMPLETED) {
        return Ok(match volume {
            Some(volume) if is_open(volume) => bind(claim, &[volume], cx),
            Some(_) => {
                lose(claim, "ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly")
            }
            None => lose(claim, "ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!"),
        });
    }
    let Some(volume) = volume else {
        return if name.is_empty() { find_volume(claim, cx) } else { Ok(wait(claim, None)) };
    };
    let (reason, message) = match volume.misfit(claim) {
        _ if volume.is_reserved_for(claim) => return Ok(bind(claim, &[volume], cx)),
        _ if !is_open(volume) => ("FailedBinding", format!("volume {name:?} already bound to a different claim.")),
        None if volume.class_name() == claim.class_name() => return Ok(bind(claim, &[volume], cx)),
        misfit => {
            let why = misfit.unwrap_or("storageClassName does not match");
            ("VolumeMismatch", format!("Cannot bind to requested volume {name:?}: {why}"))
        }
    };
    Ok(wait(claim, Some(ApiEvent::warning(claim.object(), reason, message))))
}

fn find_volume(claim: Typed<'_, Claim>, cx: &Context<'_>) -> Result<Plan, Unknown> {
    if let Some(&reserved) = suitable(claim, volumes_naming(claim.key(), cx)).first() {
        return Ok(bind(claim, &[reserved], cx));
    }
    let (class_name, knows_classes) = (claim.class_name(), cx.is_recorded(STORAGE_CLASSES));
    let is_unknown = !class_name.is_empty() && !knows_classes;
    let class_key = claim.key().sibling(STORAGE_CLASSES, class_name);
    let class = if class_name.is_empty() || is_unknown { None } else { cx.get(STORAGE_CLASSES, &class_key)? };

    // With such a class the scheduler picks the volume, and reserves it.
    let waits_for_consumer = class.is_some_and(|class| class.waits_for_consumer());
    let mut free = if waits_for_consumer {
        Vec::new()
    } else {
        suitable(claim, cx.seen(VOLUMES, Query::Indexed(FREE_BY_CLASS, class_name)))
    };
    let waste = |volume: &Typed<'_, Volume>| (volume.spec.access_modes.len(), volume.size());
    let least = free.iter().map(waste).min();
    free.retain(|volume| Some(waste(volume)) == least);

    let event = |reason, message: &str| Some(ApiEvent::normal(claim.object(), reason, message));
    Ok(match class {
        // Its class may be one that waits.
        _ if !free.is_empty() && is_unknown => bind(claim, &free, cx).within(Duration::MAX),
        _ if !free.is_empty() => bind(claim, &free, cx),
        Some(_) if waits_for_consumer && !is_annotated(claim.object(), SELECTED_NODE) => {
            wait(claim, event("WaitForFirstConsumer", "waiting for first consumer to be created before binding"))
        }
        Some(class) => provision(claim, class, cx),
        None if !class_name.is_empty() => {
            let message = format!("storageclass.storage.k8s.io {class_name:?} not found");
            wait(claim, Some(ApiEvent::warning(claim.object(), "ProvisioningFailed", message)))
        }
        None => match default_class(cx.seen(STORAGE_CLASSES, Query::All)).filter(|_| claim.takes_default_class()) {
            // Before 1.26 a class that became the default was only for later claims.
            Some(class) => Plan::from(Write::edit(claim.object(), [("/spec/storageClassName", json!(class.name()))]))
                .within(Duration::MAX),
            None => wait(
                claim,
                event("FailedBinding", "no persistent volumes available for this claim and no storage class is set"),
            ),
        },
    })
}

fn suitable<'a>(claim: Typed<'_, Claim>, volumes: Vec<&'a Object>) -> Vec<Typed<'a, Volume>> {
    volumes
        .into_iter()
        .filter_map(|volume| volume.typed::<Volume>().ok())
        .filter(|volume| volume.suits(claim))
        .collect()
}

fn provision(claim: Typed<'_, Claim>, class: Typed<'_, StorageClass>, cx: &Context<'_>) -> Plan {
    let (provisioner, keys) =
        (&class.provisioner, [STORAGE_PROVISIONER, "volume.beta.kubernetes.io/storage-provisioner"]);
    if !class.provisions() {
        let message = format!("no volume plugin matched name: {provisioner}");
        return wait(claim, Some(ApiEvent::warning(claim.object(), "ProvisioningFailed", message)));
    }
    // Whether a built-in provisioner works by itself, through a CSI driver or not at all depends on the version.
    if keys.iter().any(|key| is_annotated(claim.object(), key))
        || (cx.is_shadow() && provisioner.starts_with("kubernetes.io/"))
    {
        return wait(claim, None);
    }
    let message = format!(
        "Waiting for a volume to be created either by the external provisioner '{provisioner}' or manually by the system \
         administrator. If volume creation is delayed, please verify that the provisioner is running and correctly registered."
    );
    Plan::from(Write::edit(claim.object(), keys.map(|key| (annotation(key), json!(provisioner)))))
        .record([ApiEvent::normal(claim.object(), "ExternalProvisioning", message)])
}

/// The next write to each side. The real controller may pick any of several equally good `volumes`.
fn bind(claim: Typed<'_, Claim>, volumes: &[Typed<'_, Volume>], cx: &Context<'_>) -> Plan {
    let volumes = if cx.is_shadow() { volumes } else { &volumes[..1] };
    let to_volumes = volumes
        .iter()
        .filter_map(|volume| point_at_claim(*volume, claim).or_else(|| volume_phase(*volume, "Bound", cx.now())));
    let to_claim = point_at_volume(claim, volumes[0]).or_else(|| claim_phase(claim, "Bound", Some(volumes[0])));
    Plan::none().and(to_volumes).and(to_claim)
}

fn point_at_claim(volume: Typed<'_, Volume>, claim: Typed<'_, Claim>) -> Option<Write> {
    let present = volume.spec.claim_ref.as_ref();
    present.is_none_or(|present| present.uid != claim.meta().uid).then(|| {
        let mark = present.is_none().then(|| yes(BOUND_BY_CONTROLLER));
        Write::edit(volume.object(), [("/spec/claimRef".into(), claim.reference())].into_iter().chain(mark))
    })
}

fn point_at_volume(claim: Typed<'_, Claim>, volume: Typed<'_, Volume>) -> Option<Write> {
    (!is_annotated(claim.object(), BIND_COMPLETED)).then(|| {
        let choice = [("/spec/volumeName".into(), json!(volume.name())), yes(BOUND_BY_CONTROLLER)];
        let choice = choice.into_iter().filter(|_| claim.spec.volume_name.is_empty());
        Write::edit(claim.object(), choice.chain([yes(BIND_COMPLETED)]))
    })
}

fn yes(key: &str) -> (String, Value) {
    (annotation(key), "yes".into())
}

fn wait(claim: Typed<'_, Claim>, why: Option<ApiEvent>) -> Plan {
    Plan::none().and(claim_phase(claim, "Pending", None)).record(why)
}

fn lose(claim: Typed<'_, Claim>, reason: &str, message: &str) -> Plan {
    let report = claim_phase(claim, "Lost", None);
    let event = report.is_some().then(|| ApiEvent::warning(claim.object(), reason, message));
    Plan::none().and(report).record(event)
}
