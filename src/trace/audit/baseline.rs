//! What is known as a log begins: everything in a new cluster, what a listing tells, or nothing.

use std::time::Duration;

use super::effects::results;
use super::log::Log;
use crate::error::{Error, Result};
use crate::object::{Key, Map, Object, Set, Span, Time};
use crate::trace::{Census, Fact, Reading, Scope, Trace, timing};

/// Objects' timestamps are cut to whole seconds.
const ROUNDING: Duration = Duration::from_secs(1);

/// How long after the log a listing may be made without a warning.
const LATE: Duration = Duration::from_secs(60);

const HOW_TO_LIST: &str = "add --baseline FILE, from `kubectl get \
    namespaces,nodes,pods,services,endpoints,endpointslices,deployments,replicasets -A -o json`";

#[derive(Default)]
pub(super) struct Opening {
    pub facts: Vec<Fact>,
    /// The listed objects that the log wrote before they were listed, each with the time of the last such write.
    pub late: Map<Key, (Time, Object)>,
}

#[derive(Default)]
struct Listing {
    objects: Map<Key, Object>,
    scopes: Set<Scope>,
}

/// The writes of the log to one object.
struct Touches {
    /// Whether the object was there before the first.
    existed: bool,
    times: Vec<Time>,
    /// When a write first gave the listed version.
    reached_listed: Option<Time>,
}

impl Opening {
    pub fn of(log: &mut Log, baseline: &Trace, reading: &mut Reading) -> Result<Self> {
        if log.policy.has_birth {
            let kinds = log.policy.kinds_with_bodies().into_iter();
            let facts = kinds.map(|kind| Fact::Listed(Scope::kind(log.cluster, kind))).collect();
            return Ok(Self { facts, ..Self::default() });
        }
        if baseline.members.is_empty() {
            let warning = Error::new("this audit log begins in the middle of the cluster's life").at(&log.name);
            reading.warn(warning.note("objects that it does not mention are unknown").help(HOW_TO_LIST));
            return Ok(Self::default());
        }
        let listing = Listing::read(baseline, reading)?;
        log.policy.listed = listing.objects.keys().map(Key::kind).collect();
        let (touches, listed_at) = compare(log, &listing)?;
        if listed_at > log.span.1 + LATE {
            let warning = format!("this baseline is {} or more later than the log", Span(listed_at.since(log.span.1)));
            let warning = Error::new(warning).at(&baseline.members[0].input.name);
            reading.warn(warning.note("objects that were deleted in between seem never to have existed"));
        }
        Ok(Self::from_listing(log, listing, &touches, listed_at))
    }

    fn from_listing(log: &Log, listing: Listing, touches: &Map<Key, Touches>, listed_at: Time) -> Self {
        let (start, end) = log.span;
        let mut opening = Self::default();
        let scopes: Vec<Scope> =
            listing.scopes.into_iter().filter(|scope| scope.kind.is_none_or(|kind| !log.policy.omits(kind))).collect();
        let is_listed = |key: &Key| scopes.iter().any(|scope| scope.contains(&Scope::around(key)));
        let mut unknown: Set<Key> = touches
            .iter()
            .filter(|(key, touches)| touches.existed && is_listed(key))
            .map(|(key, _)| key.clone())
            .collect();

        for (key, object) in listing.objects {
            let changed = timing::latest_time_in(&object).unwrap_or(Time::EPOCH);
            let times = touches.get(&key).map_or(&[][..], |touches| &touches.times);
            let reached = touches.get(&key).and_then(|touches| touches.reached_listed);
            if let Some(last) = times.iter().copied().rfind(|time| *time < listed_at + ROUNDING).or(reached) {
                if changed <= end {
                    opening.late.insert(key, (last, object));
                }
            } else if object.meta().created.is_none_or(|created| created <= end) {
                // It changed in a way that the log does not have, so the listing is not how it was.
                if changed > start || log.policy.omits(key.kind()) {
                    unknown.insert(key);
                } else {
                    unknown.swap_remove(&key);
                }
                opening.facts.push(Fact::Added(object));
            }
        }
        opening.facts.extend(scopes.into_iter().map(Fact::Listed));
        opening.facts.extend(unknown.into_iter().map(Fact::Unknown));
        opening
    }
}

impl Listing {
    fn read(baseline: &Trace, reading: &mut Reading) -> Result<Self> {
        let mut listing = Self::default();
        let mut events = baseline.events_with(&Census::take(baseline, &[])?)?;
        for event in &mut events {
            match event?.fact {
                Fact::Added(object) | Fact::Modified(object) => {
                    drop(listing.objects.insert(object.key().clone(), object))
                }
                Fact::Deleted(object) => drop(listing.objects.swap_remove(object.key())),
                Fact::Listed(scope) => drop(listing.scopes.insert(scope)),
                Fact::Gap(gap) => listing.scopes.retain(|scope| !gap.contains(scope)),
                _ => {}
            }
        }
        reading.include(events.reading());
        Ok(listing)
    }
}

/// When the log wrote each object, and a time by which the listing had not been made.
fn compare(log: &Log, listing: &Listing) -> Result<(Map<Key, Touches>, Time)> {
    let mut touches = Map::<Key, Touches>::default();
    let mut listed_at = listing.objects.values().filter_map(timing::latest_time_in).max().unwrap_or(Time::EPOCH);
    for write in (0..).map_while(|index| log.get(index).transpose()) {
        let (time, entry) = write?;
        if !entry.succeeded() {
            continue;
        }
        let target = log.key_of(&entry);
        let results = results(&entry, &target);
        let named = results.is_empty().then_some(&target).filter(|key| !key.name().is_empty());
        for key in results.iter().map(Object::key).chain(named) {
            let listed = listing.objects.get(key);
            let touched = touches.entry(key.clone()).or_insert(Touches {
                existed: !entry.creates(),
                times: Vec::new(),
                reached_listed: None,
            });
            touched.times.extend(listed.map(|_| time));
            let is_listed_version = |result: &Object| {
                listed.is_some_and(|listed| result.key() == key && result.meta().version() == listed.meta().version())
            };
            touched.reached_listed = touched.reached_listed.or(results.iter().any(is_listed_version).then_some(time));
        }
        // A write that changes nothing returns the version that was there, so an equal one proves nothing.
        let is_older_than_listed = |result: &Object| {
            let versions = listing
                .objects
                .get(result.key())
                .and_then(|listed| listed.meta().version().zip(result.meta().version()));
            versions.is_some_and(|(listed, written)| written < listed || (written == listed && entry.creates()))
        };
        if results.iter().any(is_older_than_listed) {
            listed_at = listed_at.max(time);
        }
    }
    Ok((touches, listed_at))
}
