//! PodDisruptionBudgets.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Condition, Conditions, IntOrString, nullable};
use crate::object::shared::Shared;
use crate::object::{Kind, Labels, Resource, Selector, Text, Time, Typed};

pub(crate) const BUDGETS: Resource<Budget> = Resource::new(Kind::POD_DISRUPTION_BUDGET);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Budget {
    pub spec: Shared<BudgetSpec>,
    #[serde(deserialize_with = "nullable")]
    pub status: BudgetStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct BudgetSpec {
    selector: Option<Selector>,
    min_available: Option<IntOrString>,
    max_unavailable: Option<IntOrString>,
    pub unhealthy_pod_eviction_policy: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct BudgetStatus {
    pub observed_generation: i64,
    /// The pods whose eviction was granted, and when, until the controller sees them terminate.
    #[serde(deserialize_with = "nullable")]
    pub disrupted_pods: BTreeMap<Text, Time>,
    pub disruptions_allowed: i32,
    pub current_healthy: i32,
    pub desired_healthy: i32,
    pub expected_pods: i32,
    pub conditions: Conditions,
}

impl<'a> Typed<'a, Budget> {
    /// `None` if it selects no pod. An empty selector takes all of its namespace, but took none before `policy/v1`.
    pub(crate) fn selector(self) -> Option<&'a Selector> {
        let is_beta = self.object().api_version() == "policy/v1beta1";
        self.view().spec.selector.as_ref().filter(|selector| !(is_beta && selector.is_empty()))
    }

    /// Whether it covers the pods of its namespace that have these labels.
    pub(crate) fn selects(self, labels: &Labels) -> bool {
        self.selector().is_some_and(|selector| selector.matches(labels))
    }
}

impl BudgetSpec {
    /// Whether it goes by the replicas that its pods' controllers ask for, and not by the pods that there are.
    pub fn needs_scale(&self) -> bool {
        self.max_unavailable.is_some() || matches!(self.min_available, Some(IntOrString::String(_)))
    }

    /// How many of `expected` pods must stay healthy. Both percentages round up. `None` if it sets no limit.
    pub fn desired_healthy(&self, expected: i64) -> Option<i64> {
        match (&self.max_unavailable, &self.min_available) {
            (Some(most), _) => Some((expected - most.scaled(expected, true)?).max(0)),
            (None, least) => least.as_ref()?.scaled(expected, true),
        }
    }
}

impl BudgetStatus {
    pub const CONDITION: &str = "DisruptionAllowed";

    /// Sets how many disruptions are allowed, and the condition that says whether any is.
    pub fn allow(&mut self, disruptions: i32, now: Time) {
        self.disruptions_allowed = disruptions;
        let reason = if disruptions > 0 { "SufficientPods" } else { "InsufficientPods" };
        self.set_condition(Condition::new(Self::CONDITION, disruptions > 0, now).because(reason, ""));
    }

    pub fn set_condition(&mut self, mut condition: Condition) {
        condition.observed_generation = Some(self.observed_generation).filter(|generation| *generation > 0);
        self.conditions.set(condition);
    }
}
