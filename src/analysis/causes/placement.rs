//! Depending through placement: a pod on a node that suits it and has room.

use serde::Deserialize;
use serde_json::Value;

use super::pods::Failure;
use super::suspects::{Suspects, Weight};
use super::{Diagnosis, Evidence, Outcome, Search, recorded};
use crate::analysis::past::{DISORDER, disruption};
use crate::analysis::spells::Spell;
use crate::kinds::Sign;
use crate::object::tree::Tree;
use crate::object::views::{Node, Pod, Taint};
use crate::object::{Kind, Object, Selector};
use crate::store::Query;

const REQUIRED_TERMS: &str =
    "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

impl Search<'_> {
    /// A node that stops is a cause of its own. One that has only just joined, and comes up, is no trouble.
    pub(super) fn of_node(&self, spell: &Spell) -> Diagnosis {
        let creation = self.past.edits_before(&spell.key, spell.from).find(|edit| edit.is_creation());
        if spell.has_recovered && creation.is_some_and(|it| spell.from.since(it.time) < self.tolerance) {
            return Diagnosis::of(Outcome::Harmless);
        }
        Diagnosis::caused_by(Evidence::of(spell), recorded("its condition"))
    }

    /// Suspects whatever took a suitable node, or the room on one, from `pod`.
    pub(super) fn suspect_placement(&self, suspects: &mut Suspects<'_>, failure: &Failure<'_>, pod: &Object) {
        let fields = ["metadata.labels", "spec.taints", "spec.unschedulable"];
        for node in self.past.edited(Kind::NODE, pod.key()) {
            suspects.needs(node, &fields, "the pod could have run on it", |it| {
                it.passes(Some(false), |node| suits(node, pod))
            });
        }
        let deletions = self.past.workload(failure.workload).into_iter().flat_map(|it| &it.deletions);
        let preemptions = deletions.filter(|it| it.before.object().and_then(disruption) == Some("preempted"));
        if let Some(preemption) =
            preemptions.rev().find(|it| it.time > suspects.since && it.time <= suspects.until + DISORDER)
        {
            suspects.add(preemption, Weight::Certain, "the pod replaces it");
        }
        if suspects.message.contains("Insufficient") || suspects.message.contains("Too many pods") {
            self.suspect_rivals(suspects, failure, pod);
        }
        self.suspect_scale_up(suspects, failure.workload);
    }

    /// Suspects the workloads that have since filled the nodes which suit `pod`.
    fn suspect_rivals(&self, suspects: &mut Suspects<'_>, failure: &Failure<'_>, pod: &Object) {
        let nodes =
            self.store.select(pod.key().cluster(), Kind::NODE, Query::All).into_iter().filter(|node| suits(node, pod));
        let neighbours =
            nodes.flat_map(|node| self.store.select(pod.key().cluster(), Kind::POD, Query::OnNode(node.name())));
        let (since, until, message) = (suspects.since, suspects.until, suspects.message);
        let takes_as_much = |rival: &Object| {
            let requests = |pod: &Object| pod.view::<Pod>().map(Pod::requests).unwrap_or_default();
            let ours = requests(pod);
            let is_short = |resource: &str| message.contains(&format!("Insufficient {resource}"));
            requests(rival).iter().any(|(resource, amount)| {
                is_short(resource) && ours.get(resource).is_some_and(|ours| amount * 2 >= *ours)
            })
        };
        let is_newcomer =
            |rival: &&Object| rival.meta().created.is_some_and(|it| it > since && it <= until) && takes_as_much(rival);
        // A workload that has just asked for more has only itself to blame.
        let has_grown =
            self.past.edits_before(failure.workload, until).any(|it| it.time > since && it.changes("spec.replicas"));
        for rival in neighbours.filter(is_newcomer).filter(|_| failure.good.is_some() && !has_grown) {
            if self.past.workload_of(rival, self.store) != *failure.workload
                && let Some(edit) = self.origin_of(rival)
            {
                suspects.add(edit, Weight::Possible, "its pods took the room");
            }
        }
    }

    /// The diagnosis of the condition for which the node controller has tainted a node at `spell`'s start.
    pub(super) fn of_node_at(&self, node: &crate::object::Key, time: crate::object::Time) -> Option<Diagnosis> {
        let spells = self.spells_of(node, &[Sign::NodeNotReady, Sign::NodePressure], time, Some(time + DISORDER));
        self.through(spells, "the node controller acts on it").filter(Diagnosis::is_explained)
    }
}

/// Whether `pod` may be placed on `node`, if there is room.
pub(super) fn suits(node: &Object, pod: &Object) -> bool {
    let (Ok(view), Ok(spec)) = (node.view::<Node>(), pod.view::<Pod>().map(|pod| &pod.spec)) else { return false };
    let cordon = view.spec.unschedulable.then(|| Taint::new("node.kubernetes.io/unschedulable", "NoSchedule"));
    let is_borne =
        |taint: &Taint| taint.effect == "PreferNoSchedule" || spec.tolerations.iter().any(|it| it.tolerates(taint));
    let terms = pod.value_at(REQUIRED_TERMS).unwrap_or_default();
    let meets = |term: &Value| {
        let by_labels =
            Selector::deserialize(&Value::from_fields([("/matchExpressions", term["matchExpressions"].clone())]));
        let by_name = term
            .items("/matchFields")
            .iter()
            .all(|it| it.items("/values").iter().any(|name| name == node.name()) == (it["operator"] == "In"));
        by_name && by_labels.is_ok_and(|selector| selector.matches(node.labels()))
    };
    let has_capacity = |(resource, amount): (&crate::object::Text, &i128)| {
        view.status.allocatable.get(resource).is_none_or(|room| room.0 >= *amount)
    };
    view.spec.taints.iter().chain(&cordon).all(is_borne)
        && node.labels().includes(&spec.node_selector)
        && (terms.is_null() || terms.items("").iter().any(meets))
        && pod.view::<Pod>().is_ok_and(|pod| pod.requests().iter().all(has_capacity))
}
