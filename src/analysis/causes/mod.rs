//! From what suffers to the change that caused it.
//!
//! The sign of a trouble picks the dependencies to follow. Each of the files `template`, `names`, `selectors`,
//! `placement`, `admission`, `rbac` and `deletion` declares those of one sort to `suspects`, which decides among their
//! edits. `upstream` then follows an edit that a controller made back to the one that it acted on.

mod admission;
mod deletion;
mod diagnosis;
mod names;
mod placement;
mod pods;
mod rbac;
mod selectors;
mod suspects;
mod template;
mod upstream;
mod workloads;

use std::cell::Cell;
use std::time::Duration;

pub(crate) use admission::between;
pub(super) use diagnosis::{Basis, Diagnosis, Evidence, Link, Outcome, inferred, recorded};
pub(crate) use rbac::Denial;

use super::past::Past;
use super::spells::{Spell, Spells};
use crate::kinds::{self, Sign};
use crate::object::{Key, Time};
use crate::store::Store;

/// Dependencies can form a cycle, as when a webhook refuses the pods of its own server.
const MAX_DEPTH: u32 = 6;

pub(super) struct Search<'a> {
    pub past: &'a Past,
    pub spells: &'a Spells,
    pub store: &'a Store,
    pub now: Time,
    tolerance: Duration,
    depth: Cell<u32>,
}

impl<'a> Search<'a> {
    pub fn new(past: &'a Past, spells: &'a Spells, store: &'a Store, now: Time, tolerance: Duration) -> Self {
        Self { past, spells, store, now, tolerance, depth: Cell::new(0) }
    }

    pub fn diagnose(&self, spell: &Spell) -> Diagnosis {
        use Sign::*;
        self.deeper(|| match spell.sign() {
            Unscheduled | Unschedulable | Starting | CannotPull | CannotConfigure | Restarting | CrashLoop
            | OutOfMemory | Unready | PodFailed | Evicted => self.of_pod(spell),
            Degraded | Down | RollingOut | AbandonedRelease | Refused | Churn | JobFailed | MissedRuns
            | Overrunning | FailingCondition => self.of_workload(spell),
            NoEndpoints | UndeclaredPort => self.of_service(spell),
            Isolated => self.of_isolation(spell),
            EvictionRefused => self.of_eviction(spell),
            NoBackend => self.of_front(spell),
            Unbound => self.of_claim(spell),
            Forbidden => self.of_forbidden(spell),
            HeldDeletion | DeletedInUse => self.of_deletion(spell),
            NodeNotReady | NodePressure => self.of_node(spell),
            Fight => self.of_fight(spell),
            NoAddress | GenerationLag => Diagnosis::of(Outcome::Unexplained),
        })
    }

    fn deeper(&self, search: impl FnOnce() -> Diagnosis) -> Diagnosis {
        let depth = self.depth.replace(self.depth.get() + 1);
        let found = if depth < MAX_DEPTH { search() } else { Diagnosis::of(Outcome::Unexplained) };
        self.depth.set(depth);
        found
    }

    /// The diagnosis of the first of `others` that is no ordinary start. `None` if there are none at all.
    fn through<'s>(&self, others: impl IntoIterator<Item = &'s Spell>, reason: &'static str) -> Option<Diagnosis> {
        let mut harmless = None;
        for other in others {
            let mut found = self.diagnose(other);
            // A part that stopped is its own cause.
            let state = self.state_of(other);
            if found
                .chain
                .first()
                .is_none_or(|link| !matches!(&link.fact, Evidence::State { object, .. } if *object == other.key))
            {
                found = found.reached_through(state, recorded(reason));
            }
            if !found.is_harmless() {
                return Some(found);
            }
            harmless = Some(found);
        }
        harmless
    }

    /// The spells of `key` itself that have one of the `signs`, and overlap the time `from` `until`.
    fn spells_of(&self, key: &Key, signs: &[Sign], from: Time, until: Option<Time>) -> Vec<&'a Spell> {
        let mut spells = self.spells.of(key);
        spells.retain(|it| it.key == *key && signs.contains(&it.sign()) && it.overlaps(from, until));
        spells
    }

    /// The trouble of `spell`, with what an Event adds to it.
    pub fn state_of(&self, spell: &Spell) -> Evidence {
        let (object, workload, own) = (spell.key.clone(), spell.workload.clone(), &spell.trouble.detail);
        let of_claim = |reference: kinds::Reference| {
            Some(format!(
                "{own}; for the claim {}: {}",
                reference.target.name(),
                self.past.volume_failure(&reference.target)?
            ))
        };
        let detail = match (spell.sign(), self.past.volume_failure(&spell.key), &spell.object) {
            (Sign::Starting, Some(message), _) => Some(format!("cannot mount its volumes: {message}")),
            (Sign::Unschedulable, _, Some(pod)) => kinds::of(pod.kind()).references(pod).into_iter().find_map(of_claim),
            _ => None,
        };
        Evidence::State { object, workload, detail: detail.unwrap_or_else(|| own.clone()), since: spell.from }
    }
}
