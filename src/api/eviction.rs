//! The subresource `eviction`: a deletion that a pod's disruption budget has to allow.

use serde_json::json;

use super::{DeleteOptions, Outcome, Reason, Refusal, Reply, Request};
use crate::object::tree::Tree;
use crate::object::views::{Budget, BudgetStatus, Condition, Phase, Pod};
use crate::object::{Kind, Object, Typed};
use crate::store::Query;
use crate::trace::Fact;

/// A budget takes no more evictions while its controller has yet to see this many.
const MAX_UNCONFIRMED: usize = 2000;

impl Request<'_> {
    /// Charges the pod's budget, marks the pod as disrupted, and deletes it.
    pub(super) fn evict(&self, options: &DeleteOptions) -> Outcome {
        let pod = self.stored_pod()?;
        let charge = self.budget_to_charge(pod)?.map(|budget| self.charge(budget)).transpose()?;
        let disrupted = Condition::new("DisruptionTarget", true, self.now);
        let mark = disrupted.because("EvictionByEvictionAPI", "Eviction API: evicting").into_field_of(pod.object());
        let is_marked = mark.is_as_in(pod.object());
        // The mark and the deletion are one write here, so there is one new resourceVersion.
        let marked = pod.object().with_fields(&[mark]).map_err(Refusal::bad_request)?;
        let mut reply = self.delete(&marked, options)?;
        if reply.facts.is_empty() && !is_marked {
            reply = Reply::modified(self.edited(&marked, Vec::new())?);
        }
        if let Some((budget, status)) = charge {
            reply.facts.push(Fact::Modified(self.with_status(budget, &status, reply.facts.len() as u64)?));
        }
        Ok(Reply { code: 201, ..reply })
    }

    /// `None` if the pod has no budget, or its loss does no harm.
    fn budget_to_charge(&self, pod: Typed<'_, Pod>) -> Result<Option<Typed<'_, Budget>>, Refusal> {
        if !pod.is_active() || pod.status.phase == Phase::Pending {
            return Ok(None);
        }
        let budgets =
            self.store.select(self.key.cluster(), Kind::POD_DISRUPTION_BUDGET, Query::Selecting(pod.object()));
        let mut budgets =
            budgets.into_iter().filter_map(|it| it.typed::<Budget>().ok()).filter(|it| it.selects(pod.labels()));
        let Some(budget) = budgets.next() else { return Ok(None) };
        if budgets.next().is_some() {
            let message =
                "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";
            return Err(Refusal::new(Reason::InternalError, message));
        }
        let is_met = (1..=budget.status.current_healthy).contains(&budget.status.desired_healthy);
        let spares_unready = is_met || budget.spec.unhealthy_pod_eviction_policy == "AlwaysAllow";
        Ok((pod.is_ready() || !spares_unready).then_some(budget))
    }

    /// The budget, and its status once the eviction is granted.
    fn charge<'a>(&self, budget: Typed<'a, Budget>) -> Result<(&'a Object, BudgetStatus), Refusal> {
        let mut status = budget.status.clone();
        let violated = |why: &str| {
            let message = "Cannot evict pod as it would violate the pod's disruption budget.";
            let cause = format!("The disruption budget {} {why}", budget.name());
            Err(Refusal { budget: Some(cause), ..Refusal::new(Reason::TooManyRequests, message) })
        };
        if status.observed_generation < budget.meta().generation {
            return violated("is still being processed by the server.");
        }
        if status.disrupted_pods.len() > MAX_UNCONFIRMED {
            let why = "DisruptedPods map too big - too many evictions not confirmed by PDB controller";
            return Err(Refusal::forbidden(budget.key(), why));
        }
        if status.disruptions_allowed <= 0 {
            let BudgetStatus { desired_healthy, current_healthy, .. } = status;
            return violated(&format!("needs {desired_healthy} healthy pods and has {current_healthy} currently"));
        }
        status.allow(status.disruptions_allowed - 1, self.now);
        status.disrupted_pods.insert(self.key.name().into(), self.now);
        Ok((budget.object(), status))
    }

    /// The next version of `budget`, which follows so many `earlier` ones of this write.
    fn with_status(&self, budget: &Object, status: &BudgetStatus, earlier: u64) -> Result<Object, Refusal> {
        let mut tree = budget.tree();
        tree.set("/status", json!(status));
        crate::kinds::of(budget.kind()).fill_defaults(&mut tree);
        tree.set("/metadata/resourceVersion", (self.store.next_version(self.key.cluster()) + earlier).to_string());
        budget.with_tree(&tree).map_err(Refusal::bad_request)
    }
}
