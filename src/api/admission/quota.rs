//! Charges a write to the ResourceQuotas of its namespace, or refuses it if one has no room.
//!
//! As on the real server, it goes by a quota's status alone. Giving back what is freed is the quota controller's job.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Attempt, Plugin};
use crate::api::{Refusal, Request, Sender, Subresource};
use crate::kinds::resource_quota::{Measured, share};
use crate::object::amount::Amount;
use crate::object::tree::Tree;
use crate::object::views::{Amounts, PodDemand, ResourceQuota};
use crate::object::{Kind, Object, Text, Typed};
use crate::trace::Fact;

/// The manager of the usage that admission adds.
const API_SERVER: &str = "kube-apiserver";

pub(super) struct Quotas;

impl Plugin for Quotas {
    fn validate(&self, request: &Request<'_>, attempt: &mut Attempt<'_>) -> Result<(), Refusal> {
        let kind = attempt.key.kind();
        let can_grow = attempt.old.is_none() || matches!(kind, Kind::SERVICE | Kind::PERSISTENT_VOLUME_CLAIM);
        let Some((object, _)) = attempt.writes(kind).filter(|_| can_grow) else { return Ok(()) };
        let before = attempt.old.map(|(old, _)| old);
        for quota in request.in_namespace(Kind::RESOURCE_QUOTA) {
            // Recorded usage counts the real objects, in whose place a replay's driver makes its own.
            if matches!(request.sender, Sender::Replayed(_)) && request.store.derivation(quota.key()).is_none() {
                continue;
            }
            let Ok(quota) = quota.typed::<ResourceQuota>() else { continue };
            let used = usage_with(request, quota, object, before).map_err(|why| attempt.forbidden(why))?;
            if !used.is_empty() {
                let version = request.store.next_version(request.key.cluster()) + 1 + attempt.side_effects.len() as u64;
                attempt.side_effects.push(Fact::Modified(charged(request, quota.object(), &used, version)?));
            }
        }
        Ok(())
    }
}

/// The new usage of those resources of which `object` takes more than it did `before`.
fn usage_with(
    request: &Request<'_>,
    quota: Typed<'_, ResourceQuota>,
    object: &Object,
    before: Option<&Object>,
) -> Result<Amounts, String> {
    let (name, status) = (quota.name(), &quota.view().status);
    let measures_it = |resource: &&Text| match Measured::by(resource) {
        Some(Measured::BuiltIn(kind)) => kind == object.kind(),
        Some(Measured::Defined(definition)) => definition == object.kind().qualify(&request.plural()),
        None => false,
    };
    let resources: Vec<&Text> = status.hard.keys().filter(measures_it).collect();
    if resources.is_empty() || !quota.selects(object) {
        return Ok(Amounts::new());
    }
    if let Some(lacking) = unspecified(&resources, object) {
        return Err(format!("failed quota: {name}: must specify {lacking}"));
    }
    if resources.iter().any(|resource| !status.used.contains_key(*resource)) {
        let resources: Vec<&str> = resources.iter().map(|resource| resource.as_str()).collect();
        return Err(format!("status unknown for quota: {name}, resources: {}", resources.join(",")));
    }

    let growth = |resource: &Text| {
        let taken = before.map_or(Amount::default(), |before| share(before, resource, request.now));
        (resource.clone(), share(object, resource, request.now) - taken)
    };
    let requested: Amounts = resources.into_iter().map(growth).filter(|(_, more)| more.nanos > 0).collect();
    let used: Amounts = requested.iter().map(|(it, more)| (it.clone(), status.used[it] + *more)).collect();
    let exceeded: Vec<&Text> = used.keys().filter(|it| used[*it] > status.hard[*it]).collect();
    if exceeded.is_empty() {
        return Ok(used);
    }
    let [requested, used, limited] = [&requested, &status.used, &status.hard]
        .map(|amounts| exceeded.iter().map(|it| format!("{it}={}", amounts[*it])).collect::<Vec<_>>().join(","));
    Err(format!("exceeded quota: {name}, requested: {requested}, used: {used}, limited: {limited}"))
}

/// Under a quota on processors or memory, each container must say what it takes, unless its pod does.
fn unspecified(resources: &[&Text], object: &Object) -> Option<String> {
    let pod = (object.kind() == Kind::POD).then(|| object.view::<PodDemand>().ok())??;
    let lacking = |resource: &&Text| {
        let (side, name) = resource.split_once('.').unwrap_or(("requests", resource));
        let without = pod
            .containers
            .iter()
            .filter(|(_, demand)| !if side == "limits" { &demand.limits } else { &demand.requests }.contains_key(name));
        let names: BTreeSet<&str> = without.map(|(container, _)| container.as_str()).collect();
        (["cpu", "memory"].contains(&name) && !names.is_empty())
            .then(|| format!("{resource} for: {}", Vec::from_iter(names).join(",")))
    };
    let all: Vec<String> = resources.iter().filter_map(lacking).collect();
    (!all.is_empty() && !pod.is_set_for_whole_pod).then(|| all.join("; "))
}

fn charged(request: &Request<'_>, quota: &Object, used: &Amounts, version: u64) -> Result<Object, Refusal> {
    let was = quota.tree();
    let mut tree = was.clone();
    for (resource, amount) in used {
        tree.entry("/status/used")[resource.as_str()] = Value::from(amount.to_string());
    }
    let own = Request {
        key: quota.key(),
        versions: Kind::RESOURCE_QUOTA.built_in_versions(),
        field_manager: request.field_manager.and(Some(API_SERVER)),
        ..*request
    };
    own.track_ownership(Some(Subresource::Status), Some(&was), &mut tree);
    tree.set("/metadata/resourceVersion", version.to_string());
    quota.with_tree(&tree).map_err(Refusal::bad_request)
}
