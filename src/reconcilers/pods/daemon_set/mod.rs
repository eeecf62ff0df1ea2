//! `daemon-set`: keeps one pod of a DaemonSet on each node that suits it.

mod backoff;
mod fit;
mod steps;

use std::collections::BTreeMap;
use std::time::Duration;

use super::claim::{claim, queue_claimants};
use super::history::{History, Revision, Versioned, claim_revisions, history_limit};
use super::{FAMILY, events};
use crate::api::{Outcome, Write};
use crate::engine::{ApiEvent, Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::{
    CONTROLLER_REVISIONS, DAEMON_SETS, DaemonSet, DaemonSetStatus, NODES, Node, PODS, Placement, Pod, REVISION_LABEL,
    TEMPLATE_GENERATION,
};
use crate::object::{Key, Kind, Object, Set, Time, Typed, seconds};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::{is_controlled_by, is_work_of};
use crate::store::{Change, Query};
use backoff::Backoffs;
use fit::Fit;

const KIND: [Kind; 1] = [Kind::DAEMON_SET];

/// On a pod: the [`TEMPLATE_GENERATION`] that it was made in.
const GENERATION_LABEL: &str = "pod-template-generation";

/// A DaemonSet and its pods.
struct Daemons<'a> {
    set: Typed<'a, DaemonSet>,
    /// The nodes that have one of its pods or should, by name.
    hosts: BTreeMap<&'a str, Host<'a>>,
    /// That of its template.
    hash: &'a str,
    generation: Option<&'a str>,
    features: Features,
    now: Time,
}

#[derive(Default)]
struct Host<'a> {
    fit: Fit,
    /// Those that are bound first, and then the oldest.
    pods: Vec<Typed<'a, Pod>>,
}

#[derive(Clone, Default)]
pub(super) struct DaemonSetController {
    backoffs: Backoffs,
    /// The sets that are as in the first list, and whose pods are too.
    only_listed: Set<Key>,
}

impl Reconciler for DaemonSetController {
    fn spec(&self) -> Spec {
        Spec::new("daemon-set")
            .family(FAMILY)
            .keeps_pods_apart()
            .records_as("daemonset-controller")
            .marked_by(|object| is_work_of(Kind::DAEMON_SET, object))
            .reads(DAEMON_SETS)
            .reads(NODES)
            .reads_optional(CONTROLLER_REVISIONS)
            .owns(Output::objects(PODS, |pod| is_controlled_by(pod, &KIND)))
            .owns(CONTROLLER_REVISIONS)
            .owns(Output::fields(DAEMON_SETS, &["/status"]))
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        self.backoffs.observe(change, view.now());
        self.note_listing(change, view);
        match change.key().kind() {
            Kind::DAEMON_SET => queue.add(change.key().clone()),
            Kind::NODE => queue_sets_for_node(change, view, queue),
            Kind::POD if !change.alters(counted_state) => {}
            _ => queue_claimants(change, &KIND, view, queue),
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // On an old view it would give a node two pods, or stop one that the node should have.
        cx.caught_up([Kind::DAEMON_SET, Kind::POD, Kind::NODE, Kind::CONTROLLER_REVISION])?;
        let is_managed = |set: &Typed<'_, DaemonSet>| !set.spec.selector.is_empty() && !set.meta().is_terminating();
        let Some(set) = cx.get(DAEMON_SETS, key)?.filter(is_managed) else { return Ok(Plan::none()) };
        let pods = claim(set.object(), &set.spec.selector, Kind::POD, |_| true, cx)?;
        let revisions = claim_revisions(set.object(), &set.spec.selector, cx)?;
        if !pods.writes.is_empty() || !revisions.writes.is_empty() {
            return Ok(Plan::none().and(revisions.writes).and(pods.writes));
        }

        let generation = set.object().annotations()?.get(TEMPLATE_GENERATION);
        let versioned = Versioned {
            set: set.object(),
            template: &set.spec.template,
            observed_generation: set.status.observed_generation,
            collision_count: set.status.collision_count,
            hash_label: REVISION_LABEL,
            last_hash: last_hash(set, generation, &pods.owned),
        };
        let history = versioned.history(revisions.owned, cx)?;
        let features = Features::of(cx);
        let hosts = hosts(set, &pods.owned, features, cx)?;
        let daemons = Daemons { set, hosts, hash: &history.hash, generation, features, now: cx.now() };

        let step = daemons.next_step(&self.backoffs);
        let is_idle = step.writes.is_empty();
        let status = Some(daemons.status(history.collision_count))
            .filter(|status| *status != set.status && (is_idle || !features.may_lack(Feature::StatusDespiteErrors)));
        let pruning = if is_idle { prune(set, &history, &pods.owned) } else { Vec::new() };
        // A node may have changed the counts before the trace began, and woken nobody.
        let may_be_unwoken =
            is_idle && set.status.observed_generation >= set.meta().generation && self.only_listed.contains(key);
        let delay = if may_be_unwoken && status.is_some() { Duration::MAX } else { step.delay };
        // The status goes before the pods, because a refused pod drops the writes after it.
        Ok(Plan::none()
            .and(history.write.clone())
            .and(status.map(|status| Write::set_status(set.object(), status)))
            .and(step.writes)
            .and(pruning)
            .record(step.events)
            .again_at(step.again)
            .again_at(daemons.next_availability())
            // The real controller looks again `minReadySeconds` after its last pass.
            .within(delay.max(daemons.min_ready())))
    }

    fn event_for(&self, key: &Key, write: &Write, outcome: &Outcome, view: &View<'_>) -> Option<ApiEvent> {
        events::pod_written(view.peek(key)?, write, outcome)
    }
}

impl DaemonSetController {
    fn note_listing(&mut self, change: &Change, view: &View<'_>) {
        let (key, object) = (change.key(), change.object());
        let is_listed = change.before().is_none() && !view.has_listed(key.kind(), key.namespace());
        match key.kind() {
            Kind::DAEMON_SET if is_listed => _ = self.only_listed.insert(key.clone()),
            Kind::DAEMON_SET => _ = self.only_listed.swap_remove(key),
            Kind::POD if !is_listed && is_controlled_by(object, &KIND) => {
                object.meta().controller().into_iter().for_each(|set| _ = self.only_listed.swap_remove(&set.key(key)));
            }
            _ => {}
        }
    }
}

/// The parts of a pod that its set counts or selects by.
fn counted_state(pod: &Object) -> impl PartialEq {
    let state = pod.view::<Pod>().ok().map(|it| (it.status.phase, it.is_ready(), it.ready_since(), &it.spec.node_name));
    (state, pod.meta().is_terminating(), pod.labels(), pod.meta().controller())
}

/// The real controller reacts to a node only if that now lacks a pod, or has one too many. A node's deletion, or a
/// taint that only changes the counts, shows in the status when something else wakes it.
fn queue_sets_for_node(change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
    if !change.alters(|node| (node.labels(), node.view::<Node>().ok().map(|node| &node.spec.taints))) {
        return;
    }
    for set in view.seen(DAEMON_SETS, Query::All) {
        let fit = |node: Option<&Object>| node.and_then(|node| Fit::of(set, node).ok()).unwrap_or_default();
        let (before, after) = (fit(change.before()), fit(change.after()));
        if before == after {
            continue;
        }
        let is_own = |pod: &&Object| pod.meta().controller().is_some_and(|owner| owner.refers_to(set));
        let has_pod = view.seen(PODS, Query::OnNode(change.key().name())).iter().any(is_own);
        if after == if has_pod { Fit::Unfit } else { Fit::Wanted } {
            queue.add(set.key().clone());
        } else {
            queue.add_if_driving(set.key().clone());
            queue.recheck(set.key().clone());
        }
    }
}

/// The hash of a pod of this `generation`. After a rollback there may be none, and then the status tells by its count.
fn last_hash<'a>(set: Typed<'_, DaemonSet>, generation: Option<&str>, pods: &[&'a Object]) -> Option<&'a str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for labels in pods.iter().map(|pod| pod.labels()) {
        match labels.get(REVISION_LABEL) {
            Some(hash) if generation.is_some() && labels.get(GENERATION_LABEL) == generation => return Some(hash),
            Some(hash) => *counts.entry(hash).or_default() += 1,
            None => {}
        }
    }
    let updated = set.status.updated_number_scheduled;
    let nearest =
        counts.into_iter().filter(|(_, count)| (1..=*count).contains(&updated)).min_by_key(|(_, count)| *count);
    nearest.map(|(hash, _)| hash)
}

/// The revisions that are in use stay, but count towards the limit.
fn prune(set: Typed<'_, DaemonSet>, history: &History<'_>, pods: &[&Object]) -> Vec<Write> {
    let used: Set<&str> = pods.iter().filter_map(|pod| pod.labels().get(REVISION_LABEL)).collect();
    let in_use = |revision: Revision<'_>| revision.labels().get(REVISION_LABEL).is_some_and(|hash| used.contains(hash));
    history.prune(history_limit(set.spec.revision_history_limit), in_use).collect()
}

fn hosts<'a>(
    set: Typed<'a, DaemonSet>,
    pods: &[&'a Object],
    features: Features,
    view: &View<'a>,
) -> Result<BTreeMap<&'a str, Host<'a>>, Unknown> {
    let mut hosts = BTreeMap::<&str, Host<'a>>::new();
    for pod in pods {
        let pod = pod.typed::<Pod>()?;
        let has_left =
            pod.is_finished() && pod.meta().is_terminating() && features.may_have(Feature::EndedDaemonsIgnored);
        let node = match pod.view().spec.node_name.as_str() {
            "" => pod.object().view::<Placement>()?.target_node(),
            bound => Some(bound),
        };
        if let Some(node) = node.filter(|_| !has_left) {
            hosts.entry(node).or_default().pods.push(pod);
        }
    }
    for host in hosts.values_mut() {
        host.pods.sort_by_key(|pod| (pod.spec.node_name.is_empty(), pod.meta().created));
    }
    for node in view.objects(NODES, Query::All)? {
        let fit = Fit::of(set.object(), node)?;
        if fit == Fit::Wanted || hosts.contains_key(node.name()) {
            hosts.entry(node.name()).or_default().fit = fit;
        }
    }
    Ok(hosts)
}

impl Daemons<'_> {
    fn min_ready(&self) -> Duration {
        seconds(self.set.spec.min_ready_seconds)
    }

    fn is_available(&self, pod: &Pod) -> bool {
        pod.available_from(self.min_ready()).is_some_and(|time| time <= self.now)
    }

    fn next_availability(&self) -> Option<Time> {
        let pods = self.hosts.values().flat_map(|host| &host.pods);
        pods.filter_map(|pod| pod.available_from(self.min_ready())).filter(|time| *time > self.now).min()
    }

    fn is_updated(&self, pod: Typed<'_, Pod>) -> bool {
        pod.labels().get(REVISION_LABEL) == Some(self.hash)
            || (self.generation.is_some() && pod.labels().get(GENERATION_LABEL) == self.generation)
    }

    /// How many nodes should have a pod.
    fn desired(&self) -> usize {
        self.hosts.values().filter(|host| host.fit == Fit::Wanted).count()
    }

    /// A node counts by its first pod.
    fn status(&self, collision_count: usize) -> DaemonSetStatus {
        let placed = || self.hosts.values().filter(|host| host.fit == Fit::Wanted).filter_map(|host| host.pods.first());
        let available = placed().filter(|pod| self.is_available(pod)).count();
        DaemonSetStatus {
            observed_generation: self.set.meta().generation,
            desired_number_scheduled: self.desired(),
            current_number_scheduled: placed().count(),
            number_misscheduled: self
                .hosts
                .values()
                .filter(|host| matches!(host.fit, Fit::Tolerated | Fit::Unfit))
                .count(),
            number_ready: placed().filter(|pod| pod.is_ready()).count(),
            updated_number_scheduled: placed().filter(|pod| self.is_updated(**pod)).count(),
            number_available: available,
            number_unavailable: self.desired() - available,
            collision_count,
            conditions: self.set.status.conditions.clone(),
        }
    }
}
