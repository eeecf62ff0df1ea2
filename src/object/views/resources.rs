//! What pods ask for, and the LimitRanges and ResourceQuotas that bound it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Conditions, nullable};
use crate::object::Text;
use crate::object::amount::Amount;

/// By the name of each resource.
pub(crate) type Amounts = BTreeMap<Text, Amount>;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Demand {
    #[serde(deserialize_with = "nullable")]
    pub requests: Amounts,
    #[serde(deserialize_with = "nullable")]
    pub limits: Amounts,
}

impl Demand {
    fn combine(&mut self, other: &Self, with: fn(Amount, Amount) -> Amount) {
        for (own, others) in [(&mut self.requests, &other.requests), (&mut self.limits, &other.limits)] {
            for (resource, amount) in others {
                own.entry(resource.clone()).and_modify(|own| *own = with(*own, *amount)).or_insert(*amount);
            }
        }
    }

    fn add(&mut self, other: &Self) {
        self.combine(other, |own, other| own + other);
    }

    fn raise_to(&mut self, other: &Self) {
        self.combine(other, Amount::max);
    }
}

/// A view of a pod.
#[derive(Deserialize)]
#[serde(from = "PodResources")]
pub(crate) struct PodDemand {
    /// Each with its name. The init containers come last.
    pub containers: Vec<(Text, Demand)>,
    /// The most that it needs at any time.
    pub total: Demand,
    /// Whether it has `spec.resources`.
    pub is_set_for_whole_pod: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodResources {
    spec: SpecResources,
    status: StatusResources,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SpecResources {
    #[serde(deserialize_with = "nullable")]
    containers: Vec<ContainerResources>,
    #[serde(deserialize_with = "nullable")]
    init_containers: Vec<ContainerResources>,
    #[serde(deserialize_with = "nullable")]
    resources: Demand,
    #[serde(deserialize_with = "nullable")]
    overhead: Amounts,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StatusResources {
    conditions: Conditions,
    #[serde(deserialize_with = "nullable")]
    container_statuses: Vec<ContainerResources>,
    #[serde(deserialize_with = "nullable")]
    init_container_statuses: Vec<ContainerResources>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerResources {
    name: Text,
    resources: Option<Demand>,
    restart_policy: Option<Text>,
}

impl From<PodResources> for PodDemand {
    fn from(PodResources { spec, status }: PodResources) -> Self {
        let statuses = status.container_statuses.iter().chain(&status.init_container_statuses);
        let granted: BTreeMap<&Text, &Demand> =
            statuses.filter_map(|status| Some((&status.name, status.resources.as_ref()?))).collect();
        let cannot_resize = status.conditions.get("PodResizePending").is_some_and(|it| it.reason == "Infeasible");
        // While it is resized, a container takes the larger of what it has and what it asks for.
        let demand = |container: &ContainerResources| {
            let granted = granted.get(&container.name);
            let asked = container.resources.clone().filter(|_| !cannot_resize || granted.is_none());
            let mut demand = asked.unwrap_or_default();
            granted.into_iter().for_each(|granted| demand.raise_to(granted));
            demand
        };

        // An init container runs beside the sidecars before it, and the containers beside all of them.
        let (mut running, mut total) = (Demand::default(), Demand::default());
        for container in &spec.init_containers {
            let mut with_it = running.clone();
            with_it.add(&demand(container));
            total.raise_to(&with_it);
            if container.restart_policy.as_deref() == Some("Always") {
                running = with_it;
            }
        }
        spec.containers.iter().for_each(|container| running.add(&demand(container)));
        running.raise_to(&total);
        total = running;
        total.combine(&spec.resources, |_, of_whole_pod| of_whole_pod);
        let mut limited = spec.overhead.clone();
        limited.retain(|resource, _| total.limits.contains_key(resource));
        total.add(&Demand { requests: spec.overhead, limits: limited });

        let containers = spec.containers.into_iter().chain(spec.init_containers);
        Self {
            containers: containers.map(|it| (it.name, it.resources.unwrap_or_default())).collect(),
            total,
            is_set_for_whole_pod: !spec.resources.requests.is_empty() || !spec.resources.limits.is_empty(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct LimitRange {
    pub spec: LimitRangeSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct LimitRangeSpec {
    #[serde(deserialize_with = "nullable")]
    pub limits: Vec<Limit>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Limit {
    /// `Container`, `Pod` or `PersistentVolumeClaim`.
    #[serde(rename = "type")]
    pub subject: Text,
    pub min: Amounts,
    pub max: Amounts,
    pub default: Amounts,
    pub default_request: Amounts,
    pub max_limit_request_ratio: Amounts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ResourceQuota {
    pub spec: QuotaSpec,
    pub status: QuotaStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct QuotaSpec {
    pub hard: Amounts,
    pub scopes: Vec<Text>,
    pub scope_selector: ScopeSelector,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ScopeSelector {
    pub match_expressions: Vec<ScopeRequirement>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ScopeRequirement {
    pub scope_name: Text,
    pub operator: Text,
    pub values: Vec<Text>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct QuotaStatus {
    pub hard: Amounts,
    pub used: Amounts,
}
