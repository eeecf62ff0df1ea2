//! The spans of time for which objects have had their troubles.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use super::past::{DISORDER, GoodPod};
use crate::kinds::{Sign, Trouble};
use crate::object::{Key, Kind, Map, Object, Set, Time};

/// How many spells of one workload are kept after their end, and how many of its ailing pods are looked at.
const REMEMBERED: usize = 32;

/// Past this many workloads with ended spells, the half whose last is oldest is forgotten.
const MAX_WORKLOADS: usize = 50_000;

/// One trouble of one object, from its start to its end.
#[derive(Clone)]
pub(super) struct Spell {
    pub key: Key,
    /// The object at its worst, if the trace shows it.
    pub object: Option<Object>,
    /// The trouble at its worst.
    pub trouble: Trouble,
    /// Its detail as it was last.
    pub latest: String,
    pub from: Time,
    pub until: Option<Time>,
    /// The workload that the object is a part of, or else its own key.
    pub workload: Key,
    /// What else suffers from it, beside its owners and the Services in front of it.
    pub victims: Vec<Key>,
    /// The last of the workload's pods that worked before.
    pub last_good_pod: Option<GoodPod>,
    /// Whether the object had it already when the trace first showed it.
    pub is_old: bool,
    /// Whether a pod had been ready until then.
    pub follows_ready: bool,
    /// Whether it ended with the object getting further, and not with its deletion.
    pub has_recovered: bool,
}

impl Spell {
    pub fn new(key: Key, object: Option<&Object>, trouble: Trouble, from: Time) -> Self {
        Self {
            workload: key.clone(),
            latest: trouble.detail.clone(),
            key,
            object: object.cloned(),
            trouble,
            from,
            until: None,
            victims: Vec::new(),
            last_good_pod: None,
            is_old: false,
            follows_ready: false,
            has_recovered: false,
        }
    }

    /// A spell that goes on is told as it is now.
    pub fn as_it_is(&self) -> Self {
        Self { trouble: Trouble { detail: self.latest.clone(), ..self.trouble.clone() }, ..self.clone() }
    }

    pub fn sign(&self) -> Sign {
        self.trouble.sign
    }

    pub fn is_of_pod(&self) -> bool {
        self.key.kind() == Kind::POD
    }

    pub fn length(&self, now: Time) -> Duration {
        self.until.unwrap_or(now).since(self.from)
    }

    pub fn overlaps(&self, from: Time, until: Option<Time>) -> bool {
        until.is_none_or(|until| self.from <= until + DISORDER) && self.until.is_none_or(|end| end + DISORDER >= from)
    }

    /// Whether it counts however briefly it lasts.
    pub fn is_acute(&self) -> bool {
        use Sign::*;
        matches!(
            self.sign(),
            CrashLoop | OutOfMemory | PodFailed | Evicted | JobFailed | DeletedInUse | AbandonedRelease | Fight
        )
    }
}

/// The spells that last, and the latest that have ended.
#[derive(Clone, Default)]
pub(super) struct Spells {
    open: Map<Key, Vec<Spell>>,
    /// The parts of each workload that have an open spell.
    ailing: Map<Key, Set<Key>>,
    /// By workload.
    ended: Map<Key, VecDeque<Spell>>,
}

impl Spells {
    /// Takes out the open spells of `key`, to be put back or ended.
    pub fn take(&mut self, key: &Key) -> Vec<Spell> {
        self.open.swap_remove(key).unwrap_or_default()
    }

    pub fn put(&mut self, key: &Key, workload: &Key, spells: Vec<Spell>) {
        if !spells.is_empty() {
            self.ailing.entry(workload.clone()).or_default().insert(key.clone());
            self.open.insert(key.clone(), spells);
        } else if self.ailing.get_mut(workload).is_some_and(|parts| parts.swap_remove(key) && parts.is_empty()) {
            self.ailing.swap_remove(workload);
        }
    }

    pub fn remember(&mut self, spell: Spell) {
        if self.ended.len() > MAX_WORKLOADS {
            self.ended.sort_by_key(|_, spells| Reverse(spells.back().and_then(|last| last.until)));
            self.ended.truncate(MAX_WORKLOADS / 2);
        }
        let ended = self.ended.entry(spell.workload.clone()).or_default();
        if ended.len() == REMEMBERED {
            // A crash loop is many spells, of which the first tells most.
            let repeats = |index: &usize| {
                ended.range(..*index).any(|it| it.sign() == ended[*index].sign() && it.key == ended[*index].key)
            };
            ended.remove((0..REMEMBERED).find(repeats).unwrap_or(0));
        }
        ended.push_back(spell);
    }

    pub fn open(&self) -> impl Iterator<Item = &Spell> {
        self.open.values().flatten()
    }

    pub fn all(&self) -> impl Iterator<Item = &Spell> {
        self.ended.values().flatten().chain(self.open())
    }

    pub fn open_of(&self, key: &Key) -> &[Spell] {
        self.open.get(key).map_or(&[], Vec::as_slice)
    }

    /// The spells of a workload and of its parts, or of any other object, earliest first.
    pub fn of(&self, workload: &Key) -> Vec<&Spell> {
        let parts = self.ailing.get(workload).into_iter().flatten().filter(|part| *part != workload).take(REMEMBERED);
        let open = parts.chain([workload]).flat_map(|part| self.open_of(part));
        let mut spells: Vec<&Spell> = self.ended.get(workload).into_iter().flatten().chain(open).collect();
        spells.sort_by_key(|spell| spell.from);
        spells
    }
}
