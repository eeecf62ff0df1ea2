//! The part of a cluster that has to be simulated: what a change can bear on, and what that depends on.

use super::survey::{Amounts, Member, Survey, member_of, only_reports};
use crate::engine::Observer;
use crate::kinds::FRONTS;
use crate::object::tree::Tree;
use crate::object::{Cluster, Key, Kind, Labels, Map, Object, Set, Time};
use crate::store::{Change, Store};
use crate::trace::{Event, Fact};

/// Stands for something that many objects share, such as a resource that is scarce.
const SHARED: Kind = Kind::new("kreplay", "Shared");

/// The dependencies between the members of a [`Survey`], in both directions.
pub(super) struct Dependencies<'a> {
    survey: &'a Survey,
    needs: Map<Key, Vec<Key>>,
    needed_by: Map<Key, Vec<Key>>,
}

/// Some members of a [`Survey`], and their pods.
#[derive(Clone, Default)]
pub(super) struct Slice(pub Set<Key>);

/// Whether an object of `kind` matters only to those that name, own or select it. Any other, such as a quota or a
/// webhook, matters to its whole namespace or cluster.
fn has_known_users(kind: Kind) -> bool {
    let is_route = FRONTS.contains(&kind) && kind.group() != Kind::VALIDATING_WEBHOOK_CONFIGURATION.group();
    is_route
        || kind.is_custom()
        || ["apps", "batch", "policy", "autoscaling"].contains(&kind.group())
        || [Kind::POD, Kind::REPLICATION_CONTROLLER, Kind::SERVICE, Kind::SERVICE_ACCOUNT].contains(&kind)
        || [Kind::CONFIG_MAP, Kind::SECRET, Kind::PERSISTENT_VOLUME_CLAIM, Kind::PERSISTENT_VOLUME].contains(&kind)
        || [Kind::NODE, Kind::STORAGE_CLASS, Kind::PRIORITY_CLASS].contains(&kind)
}

impl<'a> Dependencies<'a> {
    /// With `all_on_all`, everything is taken to depend on everything.
    pub fn of(survey: &'a Survey, all_on_all: bool) -> Self {
        let mut graph = Self { survey, needs: Map::default(), needed_by: Map::default() };
        let pods = PodsByLabel::of(survey);
        for (key, member) in &survey.members {
            let shared = |name: &str| Key::new(key.cluster(), SHARED, "", name);
            // What is in a namespace needs its rules, and those need the cluster's.
            let namespace = key.sibling(Kind::NAMESPACE, key.namespace());
            let place = if key.namespace().is_empty() { shared("cluster") } else { namespace };
            match key.kind() {
                Kind::NAMESPACE => graph.add(key, &place),
                kind if has_known_users(kind) => graph.add(key, &place),
                _ => graph.tie(key, &place),
            }
            if place.kind() == Kind::NAMESPACE && !survey.members.contains_key(&place) {
                graph.add(&place, &shared("cluster"));
            }
            // A quota counts all that is beside it.
            if key.kind() == Kind::RESOURCE_QUOTA {
                graph.add(key, &Key::new(key.cluster(), SHARED, key.namespace(), "usage"));
            } else if !key.namespace().is_empty() && has_known_users(key.kind()) {
                graph.add(&Key::new(key.cluster(), SHARED, key.namespace(), "usage"), key);
            }
            match key.kind() {
                Kind::NODE => graph.add(&shared("nodes"), key),
                Kind::STORAGE_CLASS | Kind::PRIORITY_CLASS => graph.add(&shared("classes"), key),
                _ => {}
            }
            if member.wants_any_node {
                graph.add(key, &shared("nodes"));
            }
            if key.kind() == Kind::PERSISTENT_VOLUME && member.tied_to.is_empty() {
                member.needs.iter().for_each(|class| graph.add(class, key));
            }
            if all_on_all {
                graph.tie(key, &Key::new(Cluster::default(), SHARED, "", "everything"));
            }
            member.needs.iter().for_each(|needed| graph.add(key, needed));
            member.tied_to.iter().for_each(|other| graph.tie(key, other));
            let scarce = member.resources.iter().filter(|resource| survey.scarce.contains(*resource));
            scarce.for_each(|resource| graph.tie(key, &shared(&format!("room for {resource}"))));
            for selected in pods.selected_by(key, member) {
                if key.kind() == Kind::SERVICE { graph.add(key, selected) } else { graph.tie(key, selected) }
            }
        }
        graph
    }

    fn add(&mut self, user: &Key, needed: &Key) {
        self.needs.entry(user.clone()).or_default().push(needed.clone());
        self.needed_by.entry(needed.clone()).or_default().push(user.clone());
    }

    fn tie(&mut self, one: &Key, other: &Key) {
        self.add(one, other);
        self.add(other, one);
    }

    /// The `changed` members, and all that they can bear on.
    pub fn reach_of(&self, changed: impl IntoIterator<Item = Key>) -> Set<Key> {
        let mut reach = closure(&self.needed_by, changed);
        reach.retain(|key| key.kind() != SHARED);
        reach
    }

    /// The `members`, and all that they depend on. A new pod may go to any node, and get a default class.
    pub fn slice_for(&self, members: Set<Key>) -> Slice {
        let clusters: Set<Cluster> = members.iter().map(Key::cluster).collect();
        let common =
            clusters.into_iter().flat_map(|it| ["nodes", "classes"].map(|name| Key::new(it, SHARED, "", name)));
        let mut keys = closure(&self.needs, members.into_iter().chain(common));
        let pods: Vec<&Key> =
            self.survey.pods.iter().filter(|(_, it)| keys.contains(*it)).map(|(pod, _)| pod).collect();
        keys.extend(pods.into_iter().cloned());
        Slice(keys)
    }
}

fn closure(edges: &Map<Key, Vec<Key>>, start: impl IntoIterator<Item = Key>) -> Set<Key> {
    let mut reached: Set<Key> = start.into_iter().collect();
    let mut next = 0;
    while let Some(key) = reached.get_index(next) {
        reached.extend(edges.get(key).into_iter().flatten().cloned());
        next += 1;
    }
    reached
}

/// The members that have pods, by their namespace and by each label. An empty label stands for any.
struct PodsByLabel<'a>(Map<[&'a str; 3], Vec<(&'a Key, &'a Labels)>>);

impl<'a> PodsByLabel<'a> {
    fn of(survey: &'a Survey) -> Self {
        let mut index = Map::<_, Vec<_>>::default();
        for (key, member) in &survey.members {
            for labels in member.pod_labels.values() {
                for (name, value) in labels.iter().chain([("", "")]) {
                    index.entry([key.namespace(), name, value]).or_default().push((key, labels));
                }
            }
        }
        Self(index)
    }

    fn selected_by(&self, key: &'a Key, member: &'a Member) -> Set<&'a Key> {
        let mut selected = Set::default();
        for selector in &member.selectors {
            let filed = |(name, value)| self.0.get(&[key.namespace(), name, value]).map_or(&[][..], Vec::as_slice);
            let fewest = selector.exact().iter().chain([("", "")]).map(filed).min_by_key(|all| all.len());
            let matching = fewest.into_iter().flatten().filter(|(_, labels)| selector.matches(labels));
            selected.extend(matching.map(|(other, _)| *other).filter(|other| other.cluster() == key.cluster()));
        }
        selected
    }
}

impl Slice {
    pub fn has(&self, event: &Event) -> bool {
        concerns_all(event) || concerned_members(event).any(|member| self.0.contains(&member))
    }

    /// The room that the pods of all other members took on each node at `time`.
    pub fn room_taken_by_others(&self, survey: &Survey, time: Time) -> Map<Key, Amounts> {
        let mut taken = Map::<Key, Amounts>::default();
        let others = survey.members.iter().filter(|(key, _)| !self.0.contains(*key));
        for stay in others.flat_map(|(_, it)| it.stays.values()).filter(|it| (it.from..it.until).contains(&time)) {
            let sum = taken.entry(stay.node.clone()).or_default();
            stay.requests.iter().for_each(|(resource, amount)| *sum.entry(resource.clone()).or_default() += amount);
        }
        taken
    }
}

fn concerns_all(event: &Event) -> bool {
    matches!(event.fact, Fact::Listed(_) | Fact::Gap(_))
}

fn concerned_members(event: &Event) -> impl Iterator<Item = Key> {
    let members = match (&event.fact, event.fact.object()) {
        (_, Some(report)) if only_reports(report.kind()) => [refused_creator(report), None],
        (_, Some(object)) => [Some(member_of(object)), None],
        (Fact::Unknown(key), _) => [Some(key.clone()), None],
        // A pod that was refused is no member.
        (Fact::Refused { key, .. }, _) => [Some(key.clone()), Some(key.sibling(Kind::NAMESPACE, key.namespace()))],
        _ => [None, None],
    };
    members.into_iter().flatten()
}

/// Events from which those of many slices are taken.
pub(super) struct EventsByMember {
    events: Vec<Event>,
    /// Positions in `events`. Those under `None` are in every slice.
    positions: Map<Option<Key>, Vec<usize>>,
}

impl EventsByMember {
    pub fn new(events: Vec<Event>) -> Self {
        let mut positions = Map::<_, Vec<_>>::default();
        for (position, event) in events.iter().enumerate() {
            let members = concerned_members(event).map(Some).chain(concerns_all(event).then_some(None));
            members.for_each(|member| positions.entry(member).or_default().push(position));
        }
        Self { events, positions }
    }

    /// The events that `slice` [has](Slice::has).
    pub fn of(&self, slice: &Slice) -> Vec<Event> {
        let members = slice.0.iter().cloned().map(Some).chain([None]);
        let mut own: Vec<usize> = members.filter_map(|member| self.positions.get(&member)).flatten().copied().collect();
        own.sort_unstable();
        own.dedup();
        own.into_iter().map(|position| self.events[position].clone()).collect()
    }
}

/// The workload of which an Event says that it could not create a pod or a Job.
pub(super) fn refused_creator(event: &Object) -> Option<Key> {
    event.value_at("/reason").filter(|reason| reason == "FailedCreate")?;
    let about = event.value_at("/involvedObject").or_else(|| event.value_at("/regarding"))?;
    Some(event.key().sibling(Kind::of(about.text("/apiVersion"), about.text("/kind")), about.text("/name")))
}

/// Keeps the events of a slice, while the trace is read for the second time.
pub(crate) struct Excerpt {
    pub(super) slice: Slice,
    pub events: Vec<Event>,
}

impl Observer for Excerpt {
    fn event(&mut self, event: &Event, _changes: &[Change], _store: &Store) {
        if self.slice.has(event) {
            self.events.push(event.clone());
        }
    }
}
