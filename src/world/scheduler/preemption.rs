//! What happens to a pod that no node takes: pods of lower priority make room, or it is told why they cannot.

use std::cmp::Reverse;

use super::attempt::Attempt;
use super::rejection::{Rejection, summary};
use super::{NAME, Tenant, is_placed};
use crate::api::Write;
use crate::engine::{ApiEvent, Plan};
use crate::object::views::{Condition, Node, PODS};
use crate::object::{Key, Kind, Map, Time, Typed};
use crate::store::Query;

const REASON: &str = "PreemptionByScheduler";

/// The pods that would have to leave one node.
struct Eviction<'a> {
    node: &'a str,
    victims: Vec<Tenant<'a>>,
    /// How many of them a disruption budget protects. The scheduler avoids those, but is not bound by it.
    protected: usize,
}

impl<'a> Attempt<'a> {
    pub fn preempt(&mut self, nodes: &[Typed<'a, Node>]) -> Plan {
        let (tenant, now) = (self.tenant, self.view.now());
        let rejections: Vec<Rejection> = nodes.iter().filter_map(|node| self.check(*node).err()).collect();
        let refusal = summary(&rejections);
        let give_up = |why: &str, nominated| {
            tenant.refuse(&format!("{refusal} no new claims to deallocate, preemption: {why}"), nominated, now)
        };
        if tenant.placement.spec.preemption_policy == "Never" {
            return give_up("not eligible due to preemptionPolicy=Never.", "");
        }
        let is_awaited = |(node, rejection): (&Typed<'a, Node>, &Rejection)| {
            node.name() == tenant.nominated_node()
                && rejection.is_by_pods
                && self.lower_pods(node.name()).iter().any(|pod| was_preempted(*pod))
        };
        if nodes.iter().zip(&rejections).any(is_awaited) {
            return give_up("not eligible due to a terminating pod on the nominated node.", tenant.nominated_node());
        }

        let (mut evictions, mut obstacles) = (Vec::new(), Vec::new());
        for (node, rejection) in nodes.iter().zip(&rejections) {
            let hopeless = || Err(Rejection::by_node("Preemption is not helpful for scheduling"));
            match if rejection.is_by_pods { self.eviction_from(*node) } else { hopeless() } {
                Ok(eviction) => evictions.push(eviction),
                Err(obstacle) => obstacles.push(obstacle),
            }
        }
        let Some(eviction) = evictions.into_iter().min_by_key(Eviction::harm) else {
            return give_up(&summary(&obstacles), "");
        };
        let message = format!("Preempted by pod {} on node {}", tenant.pod.meta().uid, eviction.node);
        let victims = || eviction.victims.iter().filter(|victim| !victim.pod.meta().is_terminating());
        tenant
            .refuse(&refusal, eviction.node, now)
            .and(victims().flat_map(|victim| evict(*victim, now)))
            .record(victims().map(|victim| ApiEvent::normal(victim.pod.object(), "Preempted", &message)))
    }

    /// Takes all pods of lower priority off `node`, and puts back each that the pod can live with.
    fn eviction_from(&mut self, node: Typed<'a, Node>) -> Result<Eviction<'a>, Rejection> {
        let lower = self.lower_pods(node.name());
        if lower.is_empty() {
            return Err(Rejection::by_pods("No preemption victims found for incoming pod"));
        }
        lower.iter().for_each(|pod| self.suppose(*pod, node.object(), -1));
        let eviction = self.check(node).map(|()| Eviction { node: node.name(), victims: Vec::new(), protected: 0 });
        let Ok(mut eviction) = eviction else {
            lower.iter().for_each(|pod| self.suppose(*pod, node.object(), 1));
            return eviction;
        };
        for (is_protected, pod) in self.protected_first(lower) {
            self.suppose(pod, node.object(), 1);
            if self.check(node).is_err() {
                self.suppose(pod, node.object(), -1);
                eviction.victims.push(pod);
                eviction.protected += usize::from(is_protected);
            }
        }
        eviction.victims.iter().for_each(|pod| self.suppose(*pod, node.object(), 1));
        Ok(eviction)
    }

    /// The pods on `node` that have a lower priority, the most important first.
    fn lower_pods(&self, node: &str) -> Vec<Tenant<'a>> {
        let pods = self.view.seen(PODS, Query::OnNode(node)).into_iter().filter_map(Tenant::of);
        let mut lower: Vec<_> = pods.filter(|it| is_placed(it.pod) && it.priority() < self.tenant.priority()).collect();
        lower.sort_by_key(|pod| (Reverse(pod.priority()), started(*pod)));
        lower
    }

    /// Each pod, and whether one of its budgets would be used up by then if they all went.
    fn protected_first(&self, pods: Vec<Tenant<'a>>) -> Vec<(bool, Tenant<'a>)> {
        let mut allowed = Map::<&Key, i64>::default();
        let mut is_protected = |pod: Tenant<'a>| {
            let budgets = self.view.seen(Kind::POD_DISRUPTION_BUDGET, Query::Selecting(pod.pod.object()));
            let overdrawn = budgets.into_iter().filter(|budget| {
                let at_first = || budget.value_at("/status/disruptionsAllowed").and_then(|it| it.as_i64()).unwrap_or(0);
                let left = allowed.entry(budget.key()).or_insert_with(at_first);
                *left -= 1;
                *left < 0
            });
            overdrawn.count() > 0
        };
        let mut pods: Vec<_> = pods.into_iter().map(|pod| (is_protected(pod), pod)).collect();
        pods.sort_by_key(|(is_protected, _)| !is_protected);
        pods
    }
}

impl Eviction<'_> {
    /// The least is done by the fewest and youngest pods of the lowest priority.
    fn harm(&self) -> impl Ord + use<> {
        let priorities = || self.victims.iter().map(|victim| victim.priority());
        let oldest = self.victims.iter().copied().map(started).min();
        (
            self.protected,
            priorities().max(),
            self.victims.len(),
            priorities().map(i64::from).sum::<i64>(),
            Reverse(oldest),
        )
    }
}

fn started(tenant: Tenant<'_>) -> Time {
    tenant.pod.status.start_time.unwrap_or(Time::MAX)
}

fn was_preempted(tenant: Tenant<'_>) -> bool {
    let disruption = tenant.pod.status.conditions.get("DisruptionTarget");
    tenant.pod.meta().is_terminating() && disruption.is_some_and(|condition| condition.reason == REASON)
}

fn evict(victim: Tenant<'_>, now: Time) -> [Write; 2] {
    let (pod, message) = (victim.pod.object(), format!("{NAME}: preempting to accommodate a higher priority pod"));
    let condition = Condition::new("DisruptionTarget", true, now).because(REASON, &message);
    [Write::change_status(pod, |pod| condition.set_on_pod(pod)), Write::delete(pod)]
}
