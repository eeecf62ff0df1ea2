//! All that differs between namespaced and cluster-wide brokers.

use crate::object::{Key, Kind, Object, OwnerRef};

/// A catalog has two types of entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryType {
    Class,
    Plan,
}

pub(super) struct Scope {
    pub broker: Kind,
    class: Kind,
    plan: Kind,
    /// The field of an entry's spec that names its broker.
    pub broker_field: &'static str,
    /// The fields of a plan's or an instance's spec that refer to a class, and to a plan.
    class_reference: &'static str,
    plan_reference: &'static str,
    /// What a restriction on plans calls their class.
    pub class_property: &'static str,
    pub deleted_reason: &'static str,
    /// Whether a broker is the controller of its entries, which tells them from a user's own.
    owns_entries: bool,
}

pub(super) const SCOPES: [&Scope; 2] = [
    &Scope {
        broker: Kind::SERVICE_BROKER,
        class: Kind::SERVICE_CLASS,
        plan: Kind::SERVICE_PLAN,
        broker_field: "serviceBrokerName",
        class_reference: "serviceClassRef",
        plan_reference: "servicePlanRef",
        class_property: "spec.serviceClass.name",
        deleted_reason: "DeletedSuccessfully",
        owns_entries: false,
    },
    &Scope {
        broker: Kind::CLUSTER_SERVICE_BROKER,
        class: Kind::CLUSTER_SERVICE_CLASS,
        plan: Kind::CLUSTER_SERVICE_PLAN,
        broker_field: "clusterServiceBrokerName",
        class_reference: "clusterServiceClassRef",
        plan_reference: "clusterServicePlanRef",
        class_property: "spec.clusterServiceClass.name",
        deleted_reason: "DeletedClusterServiceBrokerSuccessfully",
        owns_entries: true,
    },
];

impl Scope {
    /// The scope that has brokers, classes or plans of `kind`.
    pub fn of(kind: Kind) -> Option<&'static Self> {
        SCOPES.into_iter().find(|scope| [scope.broker, scope.class, scope.plan].contains(&kind))
    }

    pub fn kind(&self, entry_type: EntryType) -> Kind {
        match entry_type {
            EntryType::Class => self.class,
            EntryType::Plan => self.plan,
        }
    }

    pub fn reference(&self, entry_type: EntryType) -> &'static str {
        match entry_type {
            EntryType::Class => self.class_reference,
            EntryType::Plan => self.plan_reference,
        }
    }

    /// Whether `entry` came from a catalog, and so has to follow it.
    pub fn manages(&self, entry: &Object) -> bool {
        let group = |owner: &OwnerRef| Kind::of(&owner.api_version, &owner.kind).group();
        !self.owns_entries || entry.meta().controller().is_some_and(|owner| group(owner) == self.broker.group())
    }

    /// The owner reference that `broker` gives its entries, if any.
    pub fn owner(&self, broker: &Object) -> Option<OwnerRef> {
        self.owns_entries.then(|| OwnerRef { block_owner_deletion: Some(false), ..broker.controller_ref() })
    }
}

/// An entry as the real controller's messages name it.
pub(super) fn describe(entry: &Key, external_name: &str) -> String {
    let path =
        if entry.namespace().is_empty() { entry.name().into() } else { [entry.namespace(), entry.name()].join("/") };
    format!("{} (K8S: {path:?} ExternalName: {external_name:?})", entry.kind())
}
