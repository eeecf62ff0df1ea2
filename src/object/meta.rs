//! The part of an object's metadata that is read for every version.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::json::{or_default, text};
use super::shared::memoized;
use super::{Key, Kind, Labels, Object, Text, Time, seconds};

/// An object's metadata, without the bulky parts: annotations and `managedFields`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Meta {
    /// `uid`; empty if the object has none.
    pub uid: Text,
    /// `resourceVersion`; empty if the object has none.
    pub resource_version: Text,
    /// `generation`; zero if the object has none.
    pub generation: i64,
    /// `creationTimestamp`.
    pub created: Option<Time>,
    /// `deletionTimestamp`, which lies ahead of the deletion's start by the grace period.
    pub deletion: Option<Time>,
    /// `deletionGracePeriodSeconds`.
    pub deletion_grace_seconds: Option<i64>,
    /// `labels`.
    pub labels: Labels,
    /// `ownerReferences`.
    pub owners: Arc<[OwnerRef]>,
    /// `finalizers`.
    pub finalizers: Box<[Text]>,
}

impl Meta {
    /// Whether the object's deletion has begun.
    pub fn is_terminating(&self) -> bool {
        self.deletion.is_some()
    }

    /// When the object's deletion began.
    pub fn terminating_since(&self) -> Option<Time> {
        Some(self.deletion? - seconds(self.deletion_grace_seconds.unwrap_or(0)))
    }

    /// The owner that is marked as the controller.
    pub fn controller(&self) -> Option<&OwnerRef> {
        self.owners.iter().find(|owner| owner.is_controller())
    }

    /// Whether `finalizer` is among the finalizers.
    pub fn has_finalizer(&self, finalizer: &str) -> bool {
        self.finalizers.iter().any(|held| held == finalizer)
    }

    /// The resourceVersion as a number. It orders versions only within one cluster and kind.
    pub(crate) fn version(&self) -> Option<u64> {
        self.resource_version.parse().ok()
    }

    /// Takes in one member of `metadata`, if it is one that is kept.
    pub(super) fn take(&mut self, key: &str, json: &str) -> serde_json::Result<()> {
        match key {
            "uid" => self.uid = text(json)?,
            "resourceVersion" => self.resource_version = text(json)?,
            "generation" => self.generation = or_default(json)?,
            "creationTimestamp" => self.created = or_default(json)?,
            "deletionTimestamp" => self.deletion = or_default(json)?,
            "deletionGracePeriodSeconds" => self.deletion_grace_seconds = or_default(json)?,
            "labels" => self.labels = memoized(json, || or_default(json))?,
            "ownerReferences" => self.owners = memoized(json, || or_default::<Vec<OwnerRef>>(json).map(Arc::from))?,
            "finalizers" => self.finalizers = or_default(json)?,
            _ => {}
        }
        Ok(())
    }
}

/// An entry of `ownerReferences`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct OwnerRef {
    /// The owner's `apiVersion`.
    pub api_version: Text,
    /// The owner's `kind`.
    pub kind: Text,
    /// The owner's name.
    pub name: Text,
    /// The owner's uid.
    pub uid: Text,
    /// Whether this owner manages the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controller: Option<bool>,
    /// Whether a foreground deletion of the owner waits for the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block_owner_deletion: Option<bool>,
}

impl OwnerRef {
    /// Whether this owner manages the object.
    pub fn is_controller(&self) -> bool {
        self.controller == Some(true)
    }

    /// Whether `object` is this owner, and not another of its name.
    pub fn refers_to(&self, object: &Object) -> bool {
        self.uid == object.meta().uid && self.name == object.name()
    }

    /// The owner's key, as seen from its `dependent`.
    pub fn key(&self, dependent: &Key) -> Key {
        dependent.sibling_named(self.kind(), self.name.clone())
    }

    pub(crate) fn kind(&self) -> Kind {
        Kind::of(&self.api_version, &self.kind)
    }
}
