//! Requests that keep being refused: evictions by a budget, and any writer's with 403.

use std::time::Duration;

use crate::analysis::past::Past;
use crate::analysis::spells::Spell;
use crate::analysis::writer::Writer;
use crate::analysis::{counted, some_of};
use crate::kinds::{Sign, Trouble};
use crate::object::views::{Budget, Node, Pod};
use crate::object::{Key, Kind, Map, Object, Text, Time};
use crate::store::{Change, Query, Store};
use crate::trace::{Event, Fact};

const USER: Kind = Kind::new("rbac.authorization.k8s.io", "User");

/// Fewer are a slip, or a person's try.
const MIN_FORBIDDEN: u64 = 3;

/// A controller's back-off ends at 1000s, so a longer pause ends a series.
const MAX_PAUSE: Duration = Duration::from_secs(1200);

#[derive(Clone, Default)]
pub(super) struct Refusals {
    /// By pod.
    evictions: Map<Key, Series>,
    /// By user, and by the kind and namespace that it may not write.
    forbidden: Map<(Text, Key), Series>,
}

#[derive(Clone)]
struct Series {
    spell: Spell,
    count: u64,
    last: Time,
    /// The time between the last two.
    pause: Duration,
}

impl Series {
    fn new(spell: Spell) -> Self {
        Self { last: spell.from, spell, count: 0, pause: Duration::ZERO }
    }

    fn count(&mut self, now: Time) {
        (self.count, self.pause, self.last) = (self.count + 1, now.since(self.last), now);
    }

    fn ended(self, until: Option<Time>) -> Option<Spell> {
        let Self { spell, count, .. } = self;
        let Trouble { sign, detail, message, .. } = &spell.trouble;
        let trouble = sign.told(format!("{detail} {}", counted(count, "time"))).quoting(message);
        (*sign != Sign::Forbidden || count >= MIN_FORBIDDEN).then_some(Spell { until, trouble, ..spell })
    }

    fn ended_at_last_try(self) -> Option<Spell> {
        let last = self.last;
        self.ended(Some(last))
    }
}

impl Refusals {
    /// Returns the spells that have ended.
    pub fn see(&mut self, event: &Event, changes: &[Change], past: &Past, store: &Store) -> Vec<Spell> {
        let now = event.time;
        let mut ended = Vec::new();
        match &event.fact {
            Fact::Refused { key, verb, code, message }
                if verb.ends_with(" eviction") && is_by_budget(*code, message) =>
            {
                let series = self.evictions.entry(key.clone());
                series.or_insert_with(|| Series::new(blocked_drain(key, now, past, store))).count(now);
            }
            Fact::Refused { key, code: 403, message, .. } => ended.extend(self.see_forbidden(event, key, message)),
            Fact::Refused { .. } => {}
            fact if !self.forbidden.is_empty()
                && let Some((user, key)) = event.writer.clone().zip(fact.key()) =>
            {
                let series = self.forbidden.get(&(user.clone(), key.sibling(key.kind(), "")));
                let verb = event.request.as_ref().map_or("", |request| request.verb.name());
                let is_other_verb =
                    |message: &str| message.contains(" cannot ") && !message.contains(&format!("cannot {verb} "));
                if series.is_some_and(|it| !is_other_verb(&it.spell.trouble.message)) {
                    let series = self.forbidden.swap_remove(&(user, key.sibling(key.kind(), "")));
                    ended.extend(series.and_then(Series::ended_at_last_try));
                }
            }
            _ => {}
        }
        for change in if self.evictions.is_empty() { &[] } else { changes } {
            let (key, is_gone) = (change.key(), change.after().is_none_or(|it| it.meta().is_terminating()));
            let is_uncordoned = key.kind() == Kind::NODE
                && (is_gone || change.alters(is_cordoned))
                && !change.after().is_some_and(is_cordoned);
            if is_uncordoned {
                let given_up = self.evictions.extract_if(.., |_, series| series.spell.key == *key);
                ended.extend(given_up.filter_map(|(_, series)| series.ended(Some(now))));
            } else if is_gone && let Some(series) = self.evictions.swap_remove(key) {
                let until = if series.spell.object.as_ref().is_some_and(is_cordoned) { now } else { series.last };
                ended.extend(series.ended(Some(until)).map(|spell| Spell { has_recovered: true, ..spell }));
            }
        }
        ended
    }

    fn see_forbidden(&mut self, event: &Event, key: &Key, message: &str) -> Option<Spell> {
        let (user, now) = (event.writer.clone()?, event.time);
        // What admission refuses a controller is its workload's symptom.
        let is_its_own = message.contains("\" cannot ") || !Writer::named_in(event)?.is_machinery();
        if !is_its_own || key.kind().name() == "Event" || message.contains("being terminated") {
            return None;
        }
        let account = user.strip_prefix("system:serviceaccount:").and_then(|name| name.split_once(':'));
        let (kind, (namespace, name)) = account.map_or((USER, ("", user.as_str())), |it| (Kind::SERVICE_ACCOUNT, it));
        let (trouble, target) =
            (Trouble { message: message.into(), ..Sign::Forbidden.told("got 403") }, key.sibling(key.kind(), ""));
        let spell = Spell {
            workload: target.clone(),
            ..Spell::new(Key::new(key.cluster(), kind, namespace, name), None, trouble, now)
        };
        let series = self.forbidden.entry((user, target)).or_insert_with(|| Series::new(spell.clone()));
        let old = (now.since(series.last) > MAX_PAUSE).then(|| std::mem::replace(series, Series::new(spell)));
        series.count(now);
        old.and_then(Series::ended_at_last_try)
    }

    /// A drain lasts while its node is cordoned, and any other series while its next try may still come.
    pub fn open(&self, now: Time) -> Vec<Spell> {
        let spell = |series: &Series| {
            let goes_on =
                series.spell.object.as_ref().is_some_and(is_cordoned) || now.since(series.last) <= series.pause * 3;
            series.clone().ended((!goes_on).then_some(series.last))
        };
        self.evictions.values().chain(self.forbidden.values()).filter_map(spell).collect()
    }
}

/// The API server also answers 429 when it is overloaded.
fn is_by_budget(code: u16, message: &str) -> bool {
    ["disruption budget", "PodDisruptionBudget"].iter().any(|it| message.contains(it))
        || (code == 429 && message.is_empty())
}

fn is_cordoned(node: &Object) -> bool {
    node.view::<Node>().is_ok_and(|node| node.spec.unschedulable)
}

/// The spell of the node that `pod` cannot leave, or of the pod itself if its node is unknown.
fn blocked_drain(key: &Key, now: Time, past: &Past, store: &Store) -> Spell {
    let pod = store.get(key);
    let node = pod.and_then(|pod| Some(key.sibling(Kind::NODE, &pod.view::<Pod>().ok()?.spec.node_name)));
    let selects =
        |budget: &&Object| budget.typed::<Budget>().ok().zip(pod).is_some_and(|(it, pod)| it.selects(pod.labels()));
    let budgets = store.select(key.cluster(), Kind::POD_DISRUPTION_BUDGET, Query::InNamespace(key.namespace()));
    let budget = match some_of(budgets.into_iter().filter(selects).map(Object::name), 2) {
        names if names.is_empty() => "a disruption budget".into(),
        names => format!("the budget {names}"),
    };
    let trouble =
        Sign::EvictionRefused.told(format!("cannot be drained, as {budget} refused to evict the pod {}", key.path()));
    let object = node.as_ref().and_then(|node| store.get(node));
    let spell = Spell::new(node.unwrap_or_else(|| key.clone()), object, trouble, now);
    let workload = pod.map_or_else(|| key.clone(), |pod| past.workload_of(pod, store));
    Spell { victims: vec![workload.clone()], workload, ..spell }
}
