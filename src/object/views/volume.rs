//! PersistentVolumeClaims, PersistentVolumes and StorageClasses.
#![allow(dead_code, reason = "the volume controllers follow")]

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{NodeSelector, nullable};
use crate::object::quantity::Quantity;
use crate::object::{Key, Kind, Object, Resource, Selector, Text, Typed};

pub(crate) const CLAIMS: Resource<Claim> = Resource::new(Kind::PERSISTENT_VOLUME_CLAIM);
pub(crate) const VOLUMES: Resource<Volume> = Resource::new(Kind::PERSISTENT_VOLUME);
pub(crate) const STORAGE_CLASSES: Resource<StorageClass> = Resource::new(Kind::STORAGE_CLASS);

/// The annotation by which the scheduler tells a provisioner where a claim's volume is needed.
pub(crate) const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";

/// The annotation by which the volume controller hands a claim to a provisioner.
pub(crate) const STORAGE_PROVISIONER: &str = "volume.kubernetes.io/storage-provisioner";

/// The annotation by which a provisioner signs its volumes.
pub(crate) const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";

pub(crate) const DEFAULT_CLASS_ANNOTATION: &str = "storageclass.kubernetes.io/is-default-class";
pub(crate) const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";
pub(crate) const VOLUME_PROTECTION: &str = "kubernetes.io/pv-protection";

/// It wins over `storageClassName`.
const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Claim {
    pub spec: ClaimSpec,
    pub status: StorageStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClaimSpec {
    #[serde(deserialize_with = "nullable")]
    pub access_modes: Vec<Text>,
    pub selector: Option<Selector>,
    resources: Requests,
    pub volume_name: Text,
    pub storage_class_name: Option<Text>,
    volume_mode: Option<Text>,
    volume_attributes_class_name: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Requests {
    #[serde(deserialize_with = "nullable")]
    requests: BTreeMap<Text, Quantity>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct StorageStatus {
    pub phase: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Volume {
    pub spec: VolumeSpec,
    pub status: StorageStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct VolumeSpec {
    #[serde(deserialize_with = "nullable")]
    pub access_modes: Vec<Text>,
    #[serde(deserialize_with = "nullable")]
    capacity: BTreeMap<Text, Quantity>,
    pub claim_ref: Option<ClaimRef>,
    #[serde(deserialize_with = "nullable")]
    node_affinity: VolumeAffinity,
    pub persistent_volume_reclaim_policy: Text,
    storage_class_name: Text,
    volume_mode: Option<Text>,
    volume_attributes_class_name: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct VolumeAffinity {
    required: Option<NodeSelector>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ClaimRef {
    pub namespace: Text,
    pub name: Text,
    /// Empty while a user has only reserved the volume for a claim of this name.
    pub uid: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct StorageClass {
    pub provisioner: Text,
    pub reclaim_policy: Text,
    volume_binding_mode: Text,
}

impl Claim {
    pub fn is_bound(&self) -> bool {
        self.status.phase == "Bound"
    }

    pub fn size(&self) -> Quantity {
        self.spec.resources.requests.get("storage").copied().unwrap_or_default()
    }
}

impl<'a> Typed<'a, Claim> {
    /// Empty for none.
    pub(crate) fn class_name(self) -> &'a str {
        annotated_class(self.object()).or(self.view().spec.storage_class_name.as_deref()).unwrap_or_default()
    }
}

impl Volume {
    pub fn required_nodes(&self) -> Option<&NodeSelector> {
        self.spec.node_affinity.required.as_ref()
    }

    /// Whether a pod on `node` can mount it.
    pub fn reaches(&self, node: &Object) -> bool {
        self.required_nodes().is_none_or(|required| required.matches(node))
    }

    pub fn size(&self) -> Quantity {
        self.spec.capacity.get("storage").copied().unwrap_or_default()
    }
}

impl<'a> Typed<'a, Volume> {
    /// Empty for none.
    pub(crate) fn class_name(self) -> &'a str {
        annotated_class(self.object()).unwrap_or(&self.view().spec.storage_class_name)
    }

    /// The claim that it is bound to or reserved for.
    pub(crate) fn claim_key(self) -> Option<Key> {
        let claim = self.spec.claim_ref.as_ref()?;
        Some(Key::new(self.key().cluster(), CLAIMS, &claim.namespace, &claim.name))
    }

    pub(crate) fn is_reserved_for(self, claim: Typed<'_, Claim>) -> bool {
        self.spec.claim_ref.as_ref().is_some_and(|own| {
            (own.namespace.as_str(), own.name.as_str()) == (claim.key().namespace(), claim.name())
                && (own.uid.is_empty() || own.uid == claim.meta().uid)
        })
    }

    /// Whether it is large enough for `claim`, and can be used in the way that it asks for.
    pub(crate) fn can_hold(self, claim: Typed<'_, Claim>) -> bool {
        let is_block = |mode: &Option<Text>| mode.as_deref() == Some("Block");
        !self.meta().is_terminating()
            && self.size() >= claim.size()
            && is_block(&self.spec.volume_mode) == is_block(&claim.spec.volume_mode)
            && self.spec.volume_attributes_class_name == claim.spec.volume_attributes_class_name
            && claim.spec.access_modes.iter().all(|mode| self.spec.access_modes.contains(mode))
    }

    /// Whether `claim` may be bound to it, its node affinity aside.
    pub(crate) fn suits(self, claim: Typed<'_, Claim>) -> bool {
        let is_free = || {
            self.spec.claim_ref.is_none()
                && self.status.phase == "Available"
                && self.class_name() == claim.class_name()
                && claim.spec.selector.as_ref().is_none_or(|selector| selector.matches(self.labels()))
        };
        self.can_hold(claim) && (self.is_reserved_for(claim) || is_free())
    }
}

impl StorageClass {
    pub fn waits_for_consumer(&self) -> bool {
        self.volume_binding_mode == "WaitForFirstConsumer"
    }

    pub fn provisions(&self) -> bool {
        self.provisioner != "kubernetes.io/no-provisioner"
    }
}

/// Of several default classes the newest counts, and of those the first by name. `classes` are sorted by name.
pub(crate) fn default_class(classes: Vec<&Object>) -> Option<&Object> {
    let is_default = |class: &&Object| {
        let keys = [DEFAULT_CLASS_ANNOTATION, "storageclass.beta.kubernetes.io/is-default-class"];
        class.annotations().is_ok_and(|annotations| keys.iter().any(|key| annotations.get(key) == Some("true")))
    };
    classes.into_iter().rev().filter(is_default).max_by_key(|class| class.meta().created)
}

fn annotated_class(object: &Object) -> Option<&str> {
    object.annotations().ok()?.get(CLASS_ANNOTATION)
}
