//! Adopting ReplicaSets, and collecting Leases.

use kreplay::{Context, Key, Kind, Object, Plan, Query, Reconciler, Registry, Spec, Unknown, Write};
use serde_json::json;

#[derive(Clone)]
struct Adopter {
    /// It believes its cache that the Deployment is not being deleted.
    is_flawed: bool,
}

pub fn adopted_again(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Adopter { is_flawed })
}

impl Reconciler for Adopter {
    fn spec(&self) -> Spec {
        Spec::new("deployment").reads(Kind::REPLICA_SET).watches(Kind::DEPLOYMENT, |deployment, view| {
            let sets = view.seen(Kind::REPLICA_SET, Query::InNamespace(deployment.key().namespace()));
            sets.into_iter().map(|set| set.key().clone()).collect()
        })
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(orphan) = cx.object(key)?.filter(|set| set.meta().owners.is_empty()) else { return Ok(Plan::none()) };
        let view = if self.is_flawed { **cx } else { cx.fresh() };
        let claimants = view.objects(Kind::DEPLOYMENT, Query::Selecting(orphan))?;
        let adopt =
            |owner: &Object| Write::edit(orphan, [("/metadata/ownerReferences", json!([owner.controller_ref()]))]);
        Ok(claimants.into_iter().find(|owner| !owner.meta().is_terminating()).map(adopt).into_iter().collect())
    }
}

#[derive(Clone)]
struct Collector {
    /// It asks for an owner that it has not seen in the namespace of the dependent.
    is_flawed: bool,
}

pub fn wrong_scope(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Collector { is_flawed })
}

impl Reconciler for Collector {
    fn spec(&self) -> Spec {
        Spec::new("garbage-collector").reads(Kind::LEASE).reads(Kind::NODE)
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(lease) = cx.object(key)? else { return Ok(Plan::none()) };
        let Some(owner) = lease.meta().owners.first().map(|owner| owner.key(key)) else { return Ok(Plan::none()) };
        let is_seen = cx.peek(&owner).is_some();
        let in_scope = |found: &&Object| !self.is_flawed || found.key().namespace() == key.namespace();
        let exists = is_seen || cx.fresh().object(&owner)?.filter(in_scope).is_some();
        Ok((!exists).then(|| Write::delete(lease)).into_iter().collect())
    }
}
