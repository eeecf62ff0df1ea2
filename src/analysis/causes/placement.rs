//! Depending through placement: a pod on a node that suits it and has room.

use super::pods::Failure;
use super::suspects::{Suspects, Weight};
use super::{Diagnosis, Evidence, Outcome, Search, recorded};
use crate::analysis::past::{DISORDER, disruption};
use crate::analysis::spells::Spell;
use crate::kinds::{self, Sign};
use crate::object::views::{Node, NodeSelector, Placement, Pod, Taint, UNSCHEDULABLE_TAINT, Volume};
use crate::object::{Key, Kind, Object, Text, Time};
use crate::store::Query;

/// What the scheduler says when the pods that are there already leave no room for one more.
const LACK_OF_ROOM: [&str; 5] = ["Insufficient", "Too many pods", "anti-affinity", "free ports", "topology spread"];

impl Search<'_> {
    /// A node that stops is a cause of its own. One that has only just joined, and comes up, is no trouble.
    pub(super) fn of_node(&self, spell: &Spell) -> Diagnosis {
        let creation = self.past.creation_of(&spell.key, spell.from);
        if spell.has_recovered && creation.is_some_and(|it| spell.from.since(it.time) < self.tolerance) {
            return Diagnosis::of(Outcome::Harmless);
        }
        Diagnosis::caused_by(Evidence::of(spell), recorded("its condition"))
    }

    /// Suspects whatever took a suitable node, or the room on one, from `pod`.
    pub(super) fn suspect_placement(&self, suspects: &mut Suspects<'_>, failure: &Failure<'_>, pod: &Object) {
        let message = suspects.message;
        let wishes = self.wishes_of(pod);
        if !message.contains("unbound") && (!message.contains("to bind") || message.contains(',')) {
            self.past
                .edited(Kind::NODE, pod.key())
                .for_each(|node| self.suspect_node(suspects, node, failure, &wishes));
        }
        let deletions = self.past.workload(failure.workload).into_iter().flat_map(|it| &it.deletions);
        let preemptions = deletions.filter(|it| it.before.object().and_then(disruption) == Some("preempted"));
        if let Some(preemption) =
            preemptions.rev().find(|it| it.time > suspects.since && it.time <= suspects.until + DISORDER)
        {
            suspects.add(preemption, Weight::Certain, "the pod replaces it");
        }
        if message.contains("Insufficient") || message.contains("Too many pods") {
            self.suspect_rivals(suspects, failure, &wishes);
        }
        if LACK_OF_ROOM.iter().any(|words| message.contains(words)) {
            self.suspect_scale_up(suspects, failure.workload);
        }
    }

    fn wishes_of<'p>(&'p self, pod: &'p Object) -> Wishes<'p> {
        let named = |user: &Object, kind| {
            let references =
                kinds::of(user.kind()).references(user).into_iter().filter(move |it| it.target.kind() == kind);
            references.filter_map(|it| self.past.latest(&it.target, self.store))
        };
        let volumes = named(pod, Kind::PERSISTENT_VOLUME_CLAIM).flat_map(|claim| named(claim, Kind::PERSISTENT_VOLUME));
        Wishes {
            pod,
            of_volumes: volumes.filter_map(|volume| volume.view::<Volume>().ok()?.required_nodes()).collect(),
        }
    }

    /// The trace may not show a node as it was before an edit, so only the fields that keep the pod off it are looked at.
    fn suspect_node(&self, suspects: &mut Suspects<'_>, node: &Key, failure: &Failure<'_>, wishes: &Wishes<'_>) {
        let was_used =
            failure.good.is_some_and(|good| good.pod.view::<Pod>().is_ok_and(|it| it.spec.node_name == node.name()));
        let known = self.past.latest(node, self.store);
        let placement = wishes.pod.view::<Placement>().ok();
        let affinities =
            placement.and_then(Placement::required_nodes).into_iter().chain(wishes.of_volumes.iter().copied());
        let selector = placement.into_iter().flat_map(|pod| pod.spec.node_selector.iter());
        let labels = selector.map(|(label, _)| label).chain(affinities.flat_map(NodeSelector::labels));
        let mut fields: Vec<String> = labels.map(|label| format!("metadata.labels.{label}")).collect();
        if was_used || known.is_some_and(|node| wishes.are_met_by_labels(node)) {
            fields.extend(["spec.taints".into(), "spec.unschedulable".into()]);
        }
        if was_used || known.is_some() {
            suspects.needs(node, &fields, "the pod could have run on it", |it| {
                it.passes(Some(false), |node| wishes.are_met_by(node))
            });
        }
    }

    /// Suspects the workloads that have since filled the nodes which suit the pod.
    fn suspect_rivals(&self, suspects: &mut Suspects<'_>, failure: &Failure<'_>, wishes: &Wishes<'_>) {
        let pod = wishes.pod;
        let nodes = self
            .store
            .select(pod.key().cluster(), Kind::NODE, Query::All)
            .into_iter()
            .filter(|node| wishes.are_met_by(node));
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

    /// The diagnosis of the condition for which the node controller has tainted a node at `time`.
    pub(super) fn of_node_at(&self, node: &Key, time: Time) -> Option<Diagnosis> {
        let spells = self.spells_of(node, &[Sign::NodeNotReady, Sign::NodePressure], time, Some(time + DISORDER));
        self.through(spells, "the node controller acts on it").filter(Diagnosis::is_explained)
    }
}

/// What a pod asks of a node.
struct Wishes<'a> {
    pod: &'a Object,
    /// The nodes that each of its volumes can be used on.
    of_volumes: Vec<&'a NodeSelector>,
}

impl Wishes<'_> {
    /// Whether the pod may be placed on `node`, if there is room.
    fn are_met_by(&self, node: &Object) -> bool {
        let (Ok(view), Ok(pod), Ok(placement)) =
            (node.view::<Node>(), self.pod.view::<Pod>(), self.pod.view::<Placement>())
        else {
            return false;
        };
        let cordon = view.spec.unschedulable.then(|| Taint::new(UNSCHEDULABLE_TAINT, "NoSchedule"));
        let has_capacity = |(resource, amount): (&Text, &i128)| {
            view.status.allocatable.get(resource).is_none_or(|room| room.0 >= *amount)
        };
        !view.spec.taints.iter().chain(&cordon).any(|taint| placement.is_repelled_by(taint))
            && pod.requests().iter().all(has_capacity)
            && self.are_met_by_labels(node)
    }

    fn are_met_by_labels(&self, node: &Object) -> bool {
        self.pod.view::<Placement>().is_ok_and(|pod| pod.selects(node))
            && self.of_volumes.iter().all(|limit| limit.matches(node))
    }
}
