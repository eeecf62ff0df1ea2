//! PersistentVolumeClaims, PersistentVolumes and StorageClasses.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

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

/// On a claim or volume whose counterpart no user chose.
pub(crate) const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";

/// The class that a simulated cluster comes with.
pub(crate) const DEFAULT_CLASS: &str = "standard";

pub(crate) const DEFAULT_CLASS_ANNOTATION: &str = "storageclass.kubernetes.io/is-default-class";
pub(crate) const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";
pub(crate) const VOLUME_PROTECTION: &str = "kubernetes.io/pv-protection";

/// It wins over `storageClassName`.
pub(crate) const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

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
    /// Those of a claim's volume.
    #[serde(rename = "accessModes", deserialize_with = "nullable")]
    pub access_modes: Vec<Text>,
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

    /// Whether it says nothing of its class, not even that it wants none.
    pub(crate) fn takes_default_class(self) -> bool {
        self.spec.storage_class_name.is_none() && annotated_class(self.object()).is_none()
    }

    /// The `claimRef` of its volume.
    pub(crate) fn reference(self) -> Value {
        let (namespace, uid) = (self.key().namespace(), &self.meta().uid);
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": namespace, "name": self.name(), "uid": uid})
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

    /// Why it cannot hold `claim`, whatever their classes, in the real controller's words.
    pub(crate) fn misfit(self, claim: Typed<'_, Claim>) -> Option<&'static str> {
        let (own, asked) = (&self.spec, &claim.spec);
        let is_block = |mode: &Option<Text>| mode.as_deref() == Some("Block");
        let misfits = [
            (self.meta().is_terminating(), "the volume is marked for deletion"),
            (self.size() < claim.size(), "requested PV is too small"),
            (
                own.volume_attributes_class_name != asked.volume_attributes_class_name,
                "volumeAttributesClassName does not match",
            ),
            (is_block(&own.volume_mode) != is_block(&asked.volume_mode), "incompatible volumeMode"),
            (!asked.access_modes.iter().all(|mode| own.access_modes.contains(mode)), "incompatible accessMode"),
        ];
        misfits.into_iter().find(|(applies, _)| *applies).map(|(_, why)| why)
    }

    /// Whether `claim` may be bound to it, its node affinity aside.
    pub(crate) fn suits(self, claim: Typed<'_, Claim>) -> bool {
        let is_free = || {
            self.spec.claim_ref.is_none()
                && self.status.phase == "Available"
                && self.class_name() == claim.class_name()
                && claim.spec.selector.as_ref().is_none_or(|selector| selector.matches(self.labels()))
        };
        self.misfit(claim).is_none() && (self.is_reserved_for(claim) || is_free())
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

/// The volume of a claim, or the claim of a volume.
pub(crate) fn counterpart(object: &Object) -> Option<Key> {
    match object.kind() {
        Kind::PERSISTENT_VOLUME => object.typed::<Volume>().ok()?.claim_key(),
        Kind::PERSISTENT_VOLUME_CLAIM => {
            let name = &object.view::<Claim>().ok()?.spec.volume_name;
            (!name.is_empty()).then(|| object.key().sibling(Kind::PERSISTENT_VOLUME, name))
        }
        _ => None,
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
