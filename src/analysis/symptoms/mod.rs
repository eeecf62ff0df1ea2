//! What users suffered, each with the diagnosis of its cause.

mod churn;
mod dependents;
mod fights;
mod in_use;
mod refusals;
mod releases;

use std::time::Duration;

use churn::Churn;
use fights::Fights;
use refusals::Refusals;
use releases::Releases;

use super::causes::{Diagnosis, Evidence, Search};
use super::past::Past;
use super::spells::{Spell, Spells};
use crate::kinds::{self, Sign, Trouble};
use crate::object::views::{Phase, Pod, Service};
use crate::object::{Key, Kind, Labels, Map, Object, Time};
use crate::store::{Change, Store};
use crate::trace::{Event, Fact};

/// A crash loop passes through a healthy moment at every restart, and the kubelet waits up to five minutes between two.
const MAX_CRASH_INTERVAL: Duration = Duration::from_secs(600);

const MAX_PODS_ASKED: usize = 8;

/// A spell that lasted longer than the tolerance, or is acute.
#[derive(Clone)]
pub(super) struct Symptom {
    pub spell: Spell,
    pub diagnosis: Diagnosis,
    /// What follows the object's name.
    pub detail: String,
    /// The object's owners up to the top, and the Services and Ingresses in front of it.
    pub others_affected: Vec<Key>,
}

#[derive(Clone)]
pub(super) struct Symptoms {
    tolerance: Duration,
    past: Past,
    spells: Spells,
    over: Vec<Symptom>,
    /// The position in `over` of each pod's latest crash loop.
    crash_loops: Map<(Key, Sign), usize>,
    // These notice what no single version of an object shows.
    churn: Churn,
    fights: Fights,
    refusals: Refusals,
    releases: Releases,
}

impl Symptom {
    pub fn labels(&self) -> Labels {
        self.spell.object.as_ref().map(Object::labels).cloned().unwrap_or_default()
    }

    /// Whether its workload's shortfall tells of it too.
    pub fn is_told_by_owner(&self) -> bool {
        let is_passing = self.diagnosis.is_harmless()
            || matches!(self.spell.sign(), Sign::Unready | Sign::Unscheduled | Sign::Restarting);
        let is_owned_pod = self.spell.sign().name() == "unready" && self.spell.key != self.spell.workload;
        (is_owned_pod && is_passing) || self.spell.sign() == Sign::Down
    }
}

impl Symptoms {
    pub fn new(tolerance: Duration) -> Self {
        let (spells, over, crash_loops, churn, fights, refusals, releases) = Default::default();
        Self { tolerance, past: Past::new(tolerance), spells, over, crash_loops, churn, fights, refusals, releases }
    }

    pub fn search<'a>(&'a self, store: &'a Store, now: Time) -> Search<'a> {
        Search::new(&self.past, &self.spells, store, now, self.tolerance)
    }

    pub fn see(&mut self, event: &Event, changes: &[Change], store: &Store) {
        let now = event.time;
        let update = self.past.see(event, changes, store);
        let mut ended = self.refusals.see(event, changes, &self.past, store);
        for change in changes {
            self.examine(change.key(), change.after(), Some(change), now, store);
            dependents::of_change(change, store)
                .iter()
                .for_each(|it| self.examine(it.key(), Some(it), None, now, store));
            self.fights.see(change, update.as_deref());
            ended.extend(self.releases.see(change, now, store));
            ended.extend(self.churn.see(change, now, &self.past, store));
            ended.extend(in_use::deletion(change, now, &self.past, store));
        }
        ended.into_iter().for_each(|spell| self.conclude(spell, now, store));
        match &event.fact {
            // Nothing may rest on a state that is unknown.
            Fact::Unknown(key) if !store.knows(key) => self.examine(key, None, None, now, store),
            Fact::Gap(_) => {
                let doubted: Vec<Key> =
                    self.spells.open().map(|it| it.key.clone()).filter(|key| !store.knows(key)).collect();
                doubted.iter().for_each(|key| self.examine(key, None, None, now, store));
            }
            Fact::Deleted(unseen) if changes.is_empty() => {
                dependents::of(unseen, true, store)
                    .iter()
                    .for_each(|it| self.examine(it.key(), Some(it), None, now, store));
            }
            Fact::Listed(scope) => {
                dependents::of_listing(scope, store)
                    .iter()
                    .for_each(|it| self.examine(it.key(), Some(it), None, now, store));
            }
            _ => {}
        }
    }

    /// All symptoms, of a trace that ends `now`.
    pub fn finish(&mut self, now: Time, store: &Store) -> Vec<Symptom> {
        // A trouble may rest on other objects, which have moved on.
        let unwell: Vec<Key> = self.spells.open().map(|spell| spell.key.clone()).collect();
        unwell.iter().for_each(|key| self.examine(key, store.get(key), None, now, store));
        let noticed = [self.refusals.open(now), self.churn.open(now), self.fights.found()].concat();
        let open: Vec<Spell> = self.spells.open().map(Spell::as_it_is).chain(noticed).collect();
        open.into_iter().for_each(|spell| self.conclude(spell, now, store));
        std::mem::take(&mut self.over)
    }

    /// The symptoms that `key` and a few of the pods behind it have at this moment, however briefly they have had them.
    pub fn current(&self, key: &Key, now: Time, store: &Store) -> Vec<Symptom> {
        let selector = store
            .get(key)
            .filter(|_| key.kind() == Kind::SERVICE)
            .and_then(|it| it.typed::<Service>().ok()?.pod_selector());
        let is_behind = |spell: &&Spell| {
            let is_selected = |pod: &Object| {
                selector.is_some_and(|it| it.matches(pod.labels()))
                    && *key == pod.key().sibling(Kind::SERVICE, key.name())
            };
            spell.is_of_pod()
                && spell.key != *key
                && spell.from <= now
                && (spell.workload == *key || spell.object.as_ref().is_some_and(is_selected))
        };
        let own = self.spells.open_of(key).iter().filter(|it| it.from <= now || it.sign() == Sign::HeldDeletion);
        let spells = own.chain(self.spells.open().filter(is_behind).take(MAX_PODS_ASKED));
        spells.filter_map(|spell| self.symptom(spell.as_it_is(), now, store)).collect()
    }

    /// Opens, rewords and ends the spells of `key`, which is now `object`.
    fn examine(&mut self, key: &Key, object: Option<&Object>, change: Option<&Change>, now: Time, store: &Store) {
        let mut earlier = self.spells.take(key);
        let troubles =
            object.filter(|_| store.knows(key)).and_then(|it| kinds::troubles(it, store)).unwrap_or_default();
        let known = earlier.first().map(|spell| spell.workload.clone());
        let workload =
            known.or_else(|| object.filter(|_| !troubles.is_empty()).map(|it| self.past.workload_of(it, store)));
        let Some(workload) = workload else { return };

        let mut open = Vec::new();
        for (object, trouble) in object.into_iter().cycle().zip(troubles) {
            let continues = |spell: &mut Spell| (spell.sign(), spell.trouble.due) == (trouble.sign, trouble.due);
            let known = earlier.extract_if(.., continues).next();
            let mut spell = match known {
                Some(spell) => self.continued(spell, object, trouble, now),
                None => self.begun(object, trouble, change, &workload, now),
            };
            let good = self.past.workload(&workload).and_then(|it| it.last_good_pod(spell.from));
            spell.last_good_pod = good.cloned().or(spell.last_good_pod.filter(|good| good.pod.key() != key));
            // An owned pod that has failed may lie around for weeks. Only its failing is news.
            if !matches!(spell.sign(), Sign::PodFailed | Sign::Evicted) || *key == workload {
                open.push(spell);
            } else if change.is_some_and(|it| !it.before().is_some_and(is_finished))
                && (!spell.is_old || is_of_job(object))
            {
                earlier.push(spell);
            }
        }
        self.spells.put(key, &workload, open);
        let is_better = object.is_some_and(|it| {
            store.knows(key) && !it.meta().is_terminating() && (key.kind() != Kind::POD || !has_failed(it))
        });
        for spell in earlier {
            let spell = Spell { until: Some(now), has_recovered: is_better, ..spell };
            if spell.is_acute() || spell.sign() == Sign::Restarting || spell.length(now) > self.tolerance / 3 {
                self.spells.remember(spell.clone());
            }
            self.conclude(spell, now, store);
        }
    }

    fn begun(&self, object: &Object, trouble: Trouble, change: Option<&Change>, workload: &Key, now: Time) -> Spell {
        let before = change.and_then(Change::before);
        let start = self.past.start();
        let is_listed =
            before.is_none() && (change.is_some() || now == start) && self.past.edits(object.key()).is_empty();
        let was_ready = |pod: &Object| pod.kind() == Kind::POD && pod.view::<Pod>().is_ok_and(Pod::is_ready);
        let from = now.max(trouble.due.unwrap_or_default());
        Spell {
            workload: workload.clone(),
            is_old: is_listed
                && object.meta().created.is_some_and(|it| it + self.tolerance < start)
                && trouble.since.is_none_or(|it| it + self.tolerance < now),
            follows_ready: before.is_some_and(was_ready),
            ..Spell::new(object.key().clone(), Some(object), trouble, from)
        }
    }

    /// A spell is told as it was at its worst, and explained by how it began.
    fn continued(&self, mut spell: Spell, object: &Object, trouble: Trouble, now: Time) -> Spell {
        if now.since(spell.from) < self.tolerance / 3 {
            spell.object = Some(object.clone());
            spell.trouble.message = trouble.message.clone();
        }
        spell.latest.clone_from(&trouble.detail);
        if trouble.missing >= spell.trouble.missing {
            spell.trouble = Trouble { message: spell.trouble.message, ..trouble };
        }
        spell
    }

    /// Keeps `spell` as a symptom, if it counts.
    fn conclude(&mut self, spell: Spell, now: Time, store: &Store) {
        // A listing is one moment, so what it shows counts although it has not been seen to last.
        let was_listed = spell.is_old || now == self.past.start();
        let has_lasted =
            spell.length(now) > self.tolerance || (was_listed && spell.until.is_none() && spell.from <= now);
        let is_retried = spell.sign() == Sign::PodFailed && spell.key != spell.workload;
        if is_retried || !(has_lasted || spell.is_acute()) {
            return;
        }
        let loop_key = (spell.key.clone(), spell.sign());
        let last = self.crash_loops.get(&loop_key).map(|position| &mut self.over[*position]);
        if let Some(last) =
            last.filter(|it| it.spell.until.is_some_and(|until| spell.from.since(until) < MAX_CRASH_INTERVAL))
        {
            (last.spell.until, last.detail) = (spell.until, spell.trouble.detail);
        } else if let Some(symptom) = self.symptom(spell, now, store) {
            if matches!(loop_key.1, Sign::CrashLoop | Sign::OutOfMemory) {
                self.crash_loops.insert(loop_key, self.over.len());
            }
            self.over.push(symptom);
        }
    }

    fn symptom(&self, spell: Spell, now: Time, store: &Store) -> Option<Symptom> {
        let search = self.search(store, now);
        let diagnosis = search.diagnose(&spell);
        let has_fault = diagnosis.is_explained() || (!diagnosis.is_harmless() && !diagnosis.chain.is_empty());
        if spell.sign().is_tentative() && !has_fault {
            return None;
        }
        let Evidence::State { mut detail, .. } = search.state_of(&spell) else { return None };
        if let Some(Evidence::State { object, detail: its, .. }) = diagnosis.chain.first().map(|link| &link.fact)
            && object.kind() == Kind::POD
            && matches!(spell.sign(), Sign::Degraded | Sign::Down | Sign::JobFailed | Sign::RollingOut)
        {
            detail += &format!("; pod {} {its}", object.name());
        }
        let owners = spell.object.iter().flat_map(|object| self.past.owners_of(object, store));
        let fronts = spell.object.iter().flat_map(|object| dependents::in_front_of(object, store));
        let others_affected =
            owners.filter(|owner| owner.kind() != Kind::NODE).chain(fronts).chain(spell.victims.clone()).collect();
        Some(Symptom { spell, diagnosis, detail, others_affected })
    }
}

fn is_finished(pod: &Object) -> bool {
    pod.view::<Pod>().is_ok_and(Pod::is_finished)
}

fn has_failed(pod: &Object) -> bool {
    pod.view::<Pod>().is_ok_and(|pod| pod.status.phase == Phase::Failed)
}

fn is_of_job(pod: &Object) -> bool {
    pod.meta().controller().is_some_and(|owner| owner.kind == Kind::JOB.name())
}
