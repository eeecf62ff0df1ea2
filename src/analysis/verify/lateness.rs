//! Timing the real controllers. The engine keeps what shadows want; this keeps a clock on each want.

use std::collections::BTreeMap;
use std::time::Duration;

use super::notice::LateWrite;
use super::reactions::Reactions;
use super::refusals::Refusals;
use super::wait::{Verb, Wait, WriteClass, carried_out};
use super::{Detail, Notice};
use crate::analysis::narrate::was_only_listed;
use crate::api::{Action, Write};
use crate::engine::{ShadowPass, Want};
use crate::object::{Key, Kind, Map, Object, Set, Time};
use crate::store::{Change, Store};
use crate::trace::Event;

/// A reconciler and the key that it works on.
type Task = (&'static str, Key);

/// A [`Wait`] that went on for too long.
#[derive(Clone)]
pub(super) struct Overdue {
    pub notice: Notice,
    /// Whether an object's own timestamp shows when it began, and when it ended. In a trace without times, only such a wait counts.
    pub is_dated: bool,
}

#[derive(Clone)]
pub(super) struct Lateness {
    tolerance: Duration,
    start: Option<Time>,
    times_are_inferred: bool,
    /// The objects with an edit that bears no time, and so may have been seen long before it was made.
    edited_undated: Set<Key>,
    waits: Map<Task, BTreeMap<WriteClass, Wait>>,
    /// The tasks that cannot be checked because a kind is unknown, and since when.
    blind: Map<Task, (Time, Kind)>,
    refusals: Refusals,
    pub reactions: Reactions,
    pub found: Vec<Overdue>,
    /// The waits that were too long through no fault of the controller.
    pub excused: Vec<Notice>,
    /// How many keys of each reconciler went unchecked for longer than the tolerance, by the kind that was unknown.
    pub blind_spots: BTreeMap<(&'static str, Kind), u64>,
    /// The longest rest of each reconciler that took any, and its key.
    pub longest_rests: BTreeMap<&'static str, (Duration, Key)>,
}

impl Lateness {
    pub fn new(tolerance: Duration) -> Self {
        Self {
            tolerance,
            start: None,
            times_are_inferred: false,
            edited_undated: Set::default(),
            waits: Map::default(),
            blind: Map::default(),
            refusals: Refusals::default(),
            reactions: Reactions::new(tolerance),
            found: Vec::new(),
            excused: Vec::new(),
            blind_spots: BTreeMap::new(),
            longest_rests: BTreeMap::new(),
        }
    }

    /// Takes in a recorded event.
    pub fn see(&mut self, event: &Event, changes: &[Change]) {
        let undated = changes.iter().filter(|change| event.time_inferred && is_undated_edit(change));
        self.edited_undated.extend(undated.map(|change| change.key().clone()));
        self.start.get_or_insert(event.time);
        self.times_are_inferred |= event.time_inferred;
        self.refusals.see(event, changes);
    }

    /// When a controller first lost a permission, if one did.
    pub fn first_revocation(&self) -> Option<Time> {
        self.refusals.permissions.first_revocation
    }

    /// Stops the clocks of those `wants` that a recorded `change` carries out.
    pub fn see_answer(&mut self, now: Time, change: &Change, wants: &[&Want], store: &Store) {
        if was_only_listed(change, self.start.unwrap_or(now)) {
            return;
        }
        let mut explained_by = Vec::new();
        for Want { reconciler, key, writes, .. } in wants {
            let task = (*reconciler, key.clone());
            for class in carried_out(change, writes, key) {
                let Some(wait) = self.waits.get_mut(&task).and_then(|waits| waits.get_mut(&class)) else { continue };
                let waited = wait.since.filter(|_| !wait.answered).map(|since| now.since(since));
                wait.answered = true;
                if let Some(waited) = waited {
                    let overdue = (waited > self.tolerance).then(|| wait.clone());
                    self.reactions.reacted(reconciler, waited);
                    if let Some(wait) = overdue {
                        self.judge(&task, &wait, Some(now), now, store);
                    }
                }
                // A deletion may be anyone's, so it does not show that the controller can write.
                if change.after().is_some_and(|object| !object.meta().is_terminating()) {
                    self.refusals.see_write(reconciler, key, now);
                }
                explained_by.push((*reconciler, waited.unwrap_or_default()));
            }
        }
        self.reactions.count(change, &explained_by, now);
    }

    /// Takes in what a shadow wants now.
    pub fn see_pass(&mut self, pass: &ShadowPass<'_>, store: &Store) {
        let task = (pass.reconciler, pass.key.clone());
        match pass.unknown {
            Some(kind) => drop(self.blind.entry(task.clone()).or_insert((pass.time, kind))),
            None => self.end_blind_spot(&task, pass.time),
        }
        if pass.rest > self.longest_rests.get(pass.reconciler).map_or(Duration::ZERO, |(rest, _)| *rest) {
            self.longest_rests.insert(pass.reconciler, (pass.rest, pass.key.clone()));
        }
        let mut earlier = self.waits.swap_remove(&task).unwrap_or_default();
        let mut classes = BTreeMap::<WriteClass, Vec<Write>>::new();
        for write in pass.writes {
            classes.entry(WriteClass::of(write)).or_default().push(write.clone());
        }
        let spent = self.reactions.busy_time.spent(pass.reconciler, pass.key.cluster());
        let follow = |(class @ WriteClass(kind, verb), writes)| {
            // An object that the real controller has just created should be right at once, so an update is due.
            let creation =
                earlier.get(&WriteClass(kind, Verb::Create)).filter(|wait| wait.answered && verb == Verb::Update);
            let creation = creation.cloned();
            (class, Wait::after(earlier.remove(&class).or(creation), writes, pass, spent))
        };
        let waits: BTreeMap<_, _> = classes.into_iter().map(follow).collect();
        // Most creates are made at once, and are not worth the question.
        let is_slow = |wait: &Wait| wait.since.is_some_and(|since| pass.time.since(since) >= Duration::from_secs(1));
        for (_, wait) in waits.iter().filter(|(class, wait)| class.1 == Verb::Create && is_slow(wait)) {
            self.refusals.foresee(pass, &wait.first[0], store);
        }
        for withdrawn in earlier.values().filter(|wait| !wait.answered) {
            self.judge(&task, withdrawn, Some(pass.time), pass.time, store);
        }
        if !waits.is_empty() {
            self.waits.insert(task, waits);
        }
    }

    /// Judges the waits that are open at the `end`, of those that are `still_wanted`. Returns those that are too young.
    pub fn finish(
        &mut self,
        end: Time,
        store: &Store,
        still_wanted: impl Fn(&'static str, &Key) -> bool,
    ) -> Vec<Notice> {
        for (task, (_, kind)) in std::mem::take(&mut self.blind) {
            *self.blind_spots.entry((task.0, kind)).or_default() += 1;
        }
        let mut undecided = Vec::new();
        for (task, waits) in std::mem::take(&mut self.waits).iter().filter(|(task, _)| still_wanted(task.0, &task.1)) {
            for wait in waits.values() {
                if !self.judge(task, wait, None, end, store) {
                    let late = wait.late_write(task.0, &task.1, end);
                    undecided.extend(late.map(|late| notice(late, Detail::Undecided, None, store)));
                }
            }
        }
        undecided
    }

    /// Returns whether the wait was too long.
    fn judge(&mut self, (reconciler, key): &Task, wait: &Wait, until: Option<Time>, now: Time, store: &Store) -> bool {
        let allowed = self.tolerance.saturating_add(wait.delay);
        let Some(since) = wait.since.filter(|since| now.since(*since) > allowed) else { return false };
        let busy = self.reactions.busy_time.spent(reconciler, key.cluster()) - wait.spent_before;
        let Some(late) = wait.late_write(reconciler, key, now) else { return false };
        if let Some(refusal) = self.refusals.find(&late, allowed, store) {
            self.excused.push(notice(late, |late| Detail::Refused(late, refusal), until, store));
        } else if is_create_in_terminating_namespace(key, &wait.first[0], store) {
            return true;
        } else if late.waited.saturating_sub(busy) <= allowed {
            self.excused.push(notice(late, |longest| Detail::Throttled { longest, writes: 1 }, until, store));
        } else {
            let node = store.get(key).and_then(|pod| pod.value_at("/spec/nodeName"));
            let node = node.and_then(|name| Some(key.sibling(Kind::NODE, name.as_str()?)));
            // The last event of a deleted owner or namespace bears no time, and so is seen before what it owned was made.
            let follows_early_deletion = matches!(wait.first[0].action(), Action::Delete(_))
                && wait.cause.as_ref().is_some_and(|cause| cause.before().is_none());
            let is_dated = !wait.is_contradiction
                && !follows_early_deletion
                && ![key].into_iter().chain(&node).any(|key| self.edited_undated.contains(key))
                && wait.cause.as_ref().is_some_and(|cause| has_timestamp(cause, since))
                && (until.is_none() || leaves_timestamp(&wait.first[0]));
            let detail = if wait.is_contradiction { Detail::Contradicted } else { Detail::Stalled };
            self.found.push(Overdue { notice: notice(late, detail, until, store), is_dated });
        }
        true
    }

    fn end_blind_spot(&mut self, task: &Task, now: Time) {
        // Inferred times spread a first list over its objects' creation times, so it only seems to be slow.
        let was_long = |(since, _): &(Time, Kind)| now.since(*since) > self.tolerance && !self.times_are_inferred;
        if let Some((_, kind)) = self.blind.swap_remove(task).filter(was_long) {
            *self.blind_spots.entry((task.0, kind)).or_default() += 1;
        }
    }
}

fn notice(late: LateWrite, detail: impl FnOnce(LateWrite) -> Detail, until: Option<Time>, store: &Store) -> Notice {
    let object = late.defect().0.clone();
    let labels = store.get(&object).or(store.get(&late.key)).map(Object::labels).cloned().unwrap_or_default();
    Notice { object, from: late.due, until, detail: detail(late), labels }
}

/// A terminating namespace takes no new objects. If the trace lacks the namespace, a terminating `key` is the only sign.
fn is_create_in_terminating_namespace(key: &Key, write: &Write, store: &Store) -> bool {
    let namespace = key.sibling(Kind::NAMESPACE, key.namespace());
    let sign = store.get(&namespace).or(store.get(key));
    // If the owner has gone, it may have been with a namespace that the trace does not show.
    let may_be_terminating = sign.map_or(!store.knows(&namespace), |object| object.meta().is_terminating());
    WriteClass::of(write).1 == Verb::Create && may_be_terminating
}

/// Whether the recorded object will show when `write` was made. Without `managedFields` an update does not, so the
/// versions before it may be dated too early, and seem stale.
fn leaves_timestamp(write: &Write) -> bool {
    match write.action() {
        Action::Edit { base, .. } => base.text().contains(r#""managedFields":"#),
        _ => true,
    }
}

/// Only `managedFields` say when a spec was changed. A pod's is changed by its binding, which a condition dates.
fn is_undated_edit(change: &Change) -> bool {
    change.key().kind() != Kind::POD
        && change.alters_any(&["/spec"])
        && !change.object().text().contains(r#""managedFields":"#)
}

/// Whether `change` wrote `time` into its object, as a condition's `lastTransitionTime` does.
fn has_timestamp(change: &Change, time: Time) -> bool {
    let stamp = time.whole_seconds().to_string();
    let mentions = |object: &Object| {
        object.text().matches(&stamp).count() + usize::from(object.meta().terminating_since() == Some(time))
    };
    change.after().map_or(0, mentions) > change.before().map_or(0, mentions)
}
