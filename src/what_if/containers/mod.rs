//! How containers behave, as learned from a trace: as the recorded ones did that had the same inputs.

mod episodes;
mod unseen;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

pub(super) use episodes::{Conduct, Episodes};
use episodes::{Episode, Slot};
pub(super) use unseen::{Guess, Lesson};

use crate::object::views::{Container, Pod};
use crate::object::{Key, Map, Set, Text, Time, Typed};
use crate::world::{Configuration, Exit, Inputs, Knowledge, Prediction, running_since, workload_of};

/// How much sooner than a real one a simulated container may start.
const HEAD_START: Duration = Duration::from_secs(2);

/// A container that was watched for less than this has not shown that it never turns ready, or never ends.
const LONG_RUN: Duration = Duration::from_secs(15);

/// The same for one that is never created. A busy node can take most of this.
const LONG_CREATION: Duration = Duration::from_secs(60);

/// How much later one run may turn ready or end than another of the same sort.
const SPREAD: Duration = Duration::from_secs(10);

pub(super) struct Learned {
    slots: Map<Slot, Vec<Known>>,
    reload_delays: Map<Slot, Duration>,
    flaps: Map<(Text, Text), Vec<(Time, bool)>>,
}

/// What containers did with one set of inputs.
struct Known {
    inputs: Inputs,
    /// The earliest first. Never empty.
    episodes: Vec<Episode>,
    by_pod: Map<Key, Vec<Episode>>,
    /// Whether some of them failed and others did not, so that more than the inputs decides.
    varies: bool,
}

impl Episode {
    fn is_failure(&self) -> bool {
        match &self.conduct {
            Conduct::Runs { exit, .. } if self.may_end => exit.as_ref().is_none_or(|exit| exit.code != 0),
            Conduct::Runs { ready_after, exit } => ready_after.is_none() || exit.is_some(),
            _ => true,
        }
    }

    /// Whether it shows anything, given that other runs turned ready and ended after so long at the latest.
    fn tells_something(&self, end: Time, [ready, ended]: [Option<Duration>; 2]) -> bool {
        let length = self.until.unwrap_or(end).since(self.from);
        let might_yet = |latest: Option<Duration>| latest.is_some_and(|latest| length < latest + SPREAD);
        match &self.conduct {
            Conduct::Runs { exit: None, ready_after } if ready_after.is_none() || self.may_end => {
                // A Job's deadline may cut every run short.
                let least = if self.may_end && self.until.is_some() { HEAD_START } else { LONG_RUN };
                length > least && !might_yet(ended) && (self.may_end || !might_yet(ready))
            }
            Conduct::Runs { exit: None, .. } => !might_yet(ended),
            conduct => !conduct.is_creation() || length > LONG_CREATION,
        }
    }
}

impl Known {
    fn new(inputs: Inputs, mut episodes: Vec<Episode>, end: Time) -> Option<Self> {
        let runs = || {
            episodes.iter().filter_map(|episode| match &episode.conduct {
                Conduct::Runs { ready_after, exit } => Some((*ready_after, exit.as_ref().map(|exit| exit.after))),
                _ => None,
            })
        };
        let latest = [runs().filter_map(|(ready, _)| ready).max(), runs().filter_map(|(_, ended)| ended).max()];
        episodes.retain(|episode| episode.tells_something(end, latest));
        episodes.sort_by_key(|episode| episode.from);
        let fails = episodes.first()?.is_failure();
        let mut by_pod = Map::<Key, Vec<Episode>>::default();
        episodes.iter().for_each(|episode| by_pod.entry(episode.pod.clone()).or_default().push(episode.clone()));
        Some(Self { inputs, varies: episodes.iter().any(|it| it.is_failure() != fails), episodes, by_pod })
    }

    /// What a container of `pod` does that starts at `time`, and when the next one would do something else.
    fn at(&self, pod: &Key, time: Time) -> (&Conduct, Option<Time>) {
        let episodes = self.by_pod.get(pod).unwrap_or(&self.episodes);
        let next = episodes.partition_point(|episode| episode.from <= time + HEAD_START).max(1);
        (&episodes[next - 1].conduct, episodes.get(next).filter(|_| self.varies).map(|it| it.from - HEAD_START))
    }

    fn last(&self) -> &Episode {
        &self.episodes[self.episodes.len() - 1]
    }
}

impl Learned {
    /// From the `episodes` of a trace that ends at `end`.
    pub fn new(Episodes { all, reload_delays, flaps, .. }: Episodes, end: Time) -> Self {
        let mut sorted = Map::<(Slot, String), (Inputs, Vec<Episode>)>::default();
        for (slot, inputs, episode) in all {
            sorted.entry((slot, format!("{inputs:?}"))).or_insert_with(|| (inputs, Vec::new())).1.push(episode);
        }
        let mut slots = Map::<Slot, Vec<Known>>::default();
        for ((slot, _), (inputs, episodes)) in sorted {
            slots.entry(slot).or_default().extend(Known::new(inputs, episodes, end));
        }
        Self { slots, reload_delays, flaps }
    }
}

/// What one run asks of [`Learned`], and the guesses that the answers took.
pub(super) struct Inquiry {
    pub learned: Arc<Learned>,
    guesses: Mutex<Set<Guess>>,
}

impl Inquiry {
    pub fn new(learned: Arc<Learned>) -> Self {
        Self { learned, guesses: Mutex::default() }
    }

    pub fn guesses(&self) -> Set<Guess> {
        self.guesses.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Knowledge for Inquiry {
    fn predict(
        &self,
        pod: Typed<'_, Pod>,
        container: &Container,
        configuration: &Configuration,
        now: Time,
    ) -> Option<Prediction> {
        let learned = &*self.learned;
        let slot = (workload_of(pod.object()), container.name.clone());
        let running = running_since(&pod, &container.name);
        let started = running.unwrap_or(now);
        let reload = learned.reload_delays.get(&slot).copied();
        let inputs =
            configuration.inputs(pod.object(), &slot.1, started, reload.map_or(started, |it| started.max(now - it)));

        let known = learned.slots.get(&slot).map_or(&[][..], Vec::as_slice);
        let (conduct, next, guess) = match known.iter().find(|known| known.inputs == inputs) {
            Some(same) => {
                let (conduct, next) = same.at(pod.key(), started);
                (Some(conduct), next, same.varies.then(|| Guess::of_varying(&slot)))
            }
            None => {
                let (conduct, guess) = learned.infer(&slot, &inputs);
                (conduct, None, guess)
            }
        };
        self.guesses.lock().unwrap_or_else(PoisonError::into_inner).extend(guess);

        let is_init = pod.spec.init_containers.iter().any(|init| init.name == container.name);
        let may_end =
            if is_init { !container.is_sidecar() } else { !["", "Always"].contains(&&*pod.spec.restart_policy) };
        let usual = Conduct::Runs { ready_after: Some(Duration::ZERO), exit: may_end.then(|| Exit::with_code(0)) };
        let conduct = conduct.unwrap_or(&usual);
        let ready_at = match conduct {
            Conduct::Runs { ready_after, .. } => {
                Some(ready_after.map_or(Time::MAX, |delay| started.whole_seconds() + delay))
            }
            _ => None,
        };
        // One that was ready before the fork is not held to the slower start of another.
        let is_ready =
            ready_at.filter(|time| running.is_none() || *time <= now || *time == Time::MAX).map(|time| time <= now);
        let flaps = learned.flaps.get(&(pod.meta().uid.clone(), slot.1)).map_or(&[][..], Vec::as_slice);
        let flapped = flaps.iter().rfind(|(time, _)| (started..=now).contains(time)).map(|(_, is_ready)| *is_ready);
        let reloads = reload
            .into_iter()
            .flat_map(|delay| configuration.file_changes(pod.object()).into_iter().map(move |it| it + delay));
        let turns = reloads.chain(flaps.iter().map(|(time, _)| *time)).chain(next).chain(ready_at);
        let changes_at = turns.filter(|time| *time > now && *time < Time::MAX).min();
        Some(Prediction { behaviour: conduct.behaviour(), is_ready: flapped.or(is_ready), changes_at })
    }
}
