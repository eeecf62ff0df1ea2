//! Whether the real controllers did their job, and what users suffered even if they did.

mod focus;
mod incidents;
mod invariants;
mod lateness;
mod notice;
mod passes;
mod permissions;
mod pod_watch;
mod print;
mod reactions;
mod refusals;
mod scheduling;
mod screening;
mod throttling;
mod verdict;
mod verification;
mod wait;
mod wording;

use std::cell::OnceCell;
use std::time::Duration;

pub(super) use incidents::{Failure, Incident};
pub(crate) use invariants::check as broken_invariant;
use lateness::Lateness;
pub(crate) use notice::Detail;
pub use notice::Notice;
pub(crate) use passes::Scrutiny;
use pod_watch::PodWatch;
use scheduling::Scheduling;
use screening::Screening;
pub(crate) use verdict::{Selection, Verdict};
pub use verification::Verification;

use super::symptoms::{Symptom, Symptoms};
use crate::engine::{Observer, ShadowPass, Spec, Want};
use crate::error::{Error, Result};
use crate::object::{Set, Text, Time};
use crate::store::{Change, Filter, Store};
use crate::trace::{Event, Origin};

/// Watches a replay, for a [`Verdict`] at its end.
#[derive(Clone)]
pub(crate) struct Verifier {
    tolerance: Duration,
    lateness: Lateness,
    scheduling: Scheduling,
    symptoms: Symptoms,
    /// What `symptoms` come to at the end.
    diagnosed: OnceCell<Vec<Symptom>>,
    pod_watch: PodWatch,
    broken_invariants: Vec<Notice>,
    /// Those in which an object has been seen.
    namespaces: Set<Text>,
    /// `None` unless the shadows are sampled, for the first time.
    screening: Option<Screening>,
    /// Whether an earlier pass has seen to everything but `lateness`.
    only_times: bool,
}

impl Verifier {
    /// A controller may be late, and an object unwell, for `tolerance`.
    pub fn new(tolerance: Duration) -> Self {
        Self {
            tolerance,
            lateness: Lateness::new(tolerance),
            scheduling: Scheduling::new(tolerance),
            symptoms: Symptoms::new(tolerance),
            diagnosed: OnceCell::new(),
            pod_watch: PodWatch::default(),
            broken_invariants: Vec::new(),
            namespaces: Set::default(),
            screening: None,
            only_times: false,
        }
    }

    pub fn tolerance(&self) -> Duration {
        self.tolerance
    }

    /// All symptoms, of a replay that has come to its `end`.
    fn diagnosed(&self, end: Time, store: &Store) -> &[Symptom] {
        self.diagnosed.get_or_init(|| self.symptoms.clone().finish(end, store))
    }

    /// Fails if `filter` names a namespace of which nothing was seen, as that would pass for an all-clear.
    pub fn check_namespaces(&self, filter: &Filter) -> Result<()> {
        let unseen = filter.namespaces.iter().find(|name| !self.namespaces.contains(name.as_str()));
        let seen = self.namespaces.iter().map(Text::as_str).filter(|name| !name.is_empty());
        unseen.map_or(Ok(()), |name| Err(Error::unknown_name("object in the namespace", name, seen)))
    }
}

impl Observer for Verifier {
    fn shadowing(&mut self, spec: &Spec) {
        self.lateness.reactions.follow(spec);
    }

    fn event(&mut self, event: &Event, changes: &[Change], store: &Store) {
        if event.origin == Origin::Recorded {
            self.lateness.see(event, changes);
        }
        if self.only_times {
            return;
        }
        self.screening.event(event, changes, store);
        let added = changes.iter().filter(|change| change.before().is_none());
        self.namespaces.extend(added.map(|change| Text::from(change.key().namespace())));
        self.diagnosed.take();
        self.symptoms.see(event, changes, store);
        if event.origin == Origin::Recorded {
            self.scheduling.see(event, changes, store);
            changes.iter().for_each(|change| self.pod_watch.see(change, event.time));
            self.broken_invariants.extend(changes.iter().filter_map(|change| invariants::check(change, event.time)));
        }
    }

    fn recorded(&mut self, event: &Event, change: &Change, wants: &[&Want], store: &Store) {
        self.screening.recorded(event, change, wants, store);
        // Writes that nobody waits for count only towards timings and findings, for which a screening is repeated, and
        // towards silences.
        let is_quiet = || self.lateness.reactions.is_quiet(change.key().cluster(), event.time);
        if self.screening.is_none() || !wants.is_empty() || is_quiet() {
            self.lateness.see_answer(event.time, change, wants, store);
        }
    }

    fn shadowed(&mut self, pass: &ShadowPass<'_>, store: &Store) {
        self.screening.shadowed(pass, store);
        self.lateness.see_pass(pass, store);
    }
}
