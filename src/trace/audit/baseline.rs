//! What is known as a log begins: everything in a new cluster, what a listing tells, or nothing.

use std::time::Duration;

use super::effects::results;
use super::log::Log;
use crate::error::{Error, Result};
use crate::object::event_groups::as_core_event;
use crate::object::{Key, Map, Object, Set, Span, Time};
use crate::trace::clock::{TrustedClocks, latest_time_in};
use crate::trace::event::{Fact, Scope};

/// Objects' timestamps are cut to whole seconds.
const ROUNDING: Duration = Duration::from_secs(1);

/// How long after the log a listing may be made without a warning.
const LATE: Duration = Duration::from_secs(60);

const HOW_TO_LIST: &str = "add --baseline FILE, from `kubectl get \
    all,namespaces,nodes,endpoints,endpointslices,controllerrevisions,pdb,pvc,pv,quota,serviceaccounts -A -o json`";

#[derive(Default)]
pub(in crate::trace) struct Baseline {
    pub(super) facts: Vec<Fact>,
    /// The listed objects that the log wrote before they were listed, each with the time of the last such write.
    pub(super) late: Map<Key, (Time, Object)>,
    pub warning: Option<Error>,
}

/// What the files that were given as a baseline come to.
pub(in crate::trace) struct Listing {
    /// The first of those files.
    name: String,
    objects: Map<Key, Object>,
    scopes: Set<Scope>,
}

/// The writes of the log to one object.
struct WritesToObject {
    /// Whether the object was there before the first.
    existed: bool,
    times: Vec<Time>,
    /// When a write first gave the listed version.
    reached_listed: Option<Time>,
}

impl Baseline {
    /// `list` reads the listing, if there is one. A log that has the cluster's start needs none.
    pub fn of(log: &mut Log, list: impl FnOnce() -> Result<Option<Listing>>) -> Result<Self> {
        if log.policy.has_cluster_start {
            let kinds = log.policy.kinds_with_bodies().into_iter();
            let facts = kinds.map(|kind| Fact::Listed(Scope::kind(log.cluster, kind))).collect();
            return Ok(Self { facts, ..Self::default() });
        }
        let Some(listing) = list()? else {
            let warning = Error::new("this audit log begins in the middle of the cluster's life").at(&log.name);
            let warning = warning.note("objects that it does not mention are unknown").help(HOW_TO_LIST);
            return Ok(Self { warning: Some(warning), ..Self::default() });
        };
        log.policy.listed = listing.objects.keys().map(Key::kind).collect();
        let (writes, listed_at) = compare(log, &listing)?;
        let warning = (listed_at > log.span.1 + LATE).then(|| {
            let warning = format!("this baseline is {} or more later than the log", Span(listed_at.since(log.span.1)));
            Error::new(warning)
                .at(&listing.name)
                .note("objects that were deleted in between seem never to have existed")
        });
        Ok(Self { warning, ..Self::from_listing(log, listing, &writes, listed_at) })
    }

    fn from_listing(log: &Log, listing: Listing, writes: &Map<Key, WritesToObject>, listed_at: Time) -> Self {
        let (start, end) = log.span;
        let mut baseline = Self::default();
        let scopes: Vec<Scope> =
            listing.scopes.into_iter().filter(|scope| scope.kind.is_none_or(|kind| !log.policy.omits(kind))).collect();
        let is_listed = |key: &Key| scopes.iter().any(|scope| scope.contains(&Scope::around(key)));
        let mut unknown: Set<Key> = writes
            .iter()
            .filter(|(key, writes)| writes.existed && is_listed(key))
            .map(|(key, _)| key.clone())
            .collect();

        for (key, object) in listing.objects {
            let changed = latest_time_in(&object, TrustedClocks::All).unwrap_or(Time::EPOCH);
            let times = writes.get(&key).map_or(&[][..], |writes| &writes.times);
            let reached = writes.get(&key).and_then(|writes| writes.reached_listed);
            if let Some(last) = times.iter().copied().rfind(|time| *time < listed_at + ROUNDING).or(reached) {
                if changed <= end {
                    baseline.late.insert(key, (last, object));
                }
            } else if object.meta().created.is_none_or(|created| created <= end) {
                // It changed in a way that the log does not have, so the listing is not how it was.
                if changed > start || log.policy.omits(key.kind()) {
                    unknown.insert(key);
                } else {
                    unknown.swap_remove(&key);
                }
                baseline.facts.push(Fact::Added(object));
            }
        }
        baseline.facts.extend(scopes.into_iter().map(Fact::Listed));
        baseline.facts.extend(unknown.into_iter().map(Fact::Unknown));
        baseline
    }
}

impl Listing {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), objects: Map::default(), scopes: Set::default() }
    }

    pub fn take(&mut self, fact: Fact) -> Result<()> {
        match fact {
            Fact::Added(mut object) | Fact::Modified(mut object) => {
                if object.api_version().starts_with("events.k8s.io/") {
                    let mut tree = object.tree();
                    as_core_event(&mut tree);
                    object = object.with_tree(&tree)?;
                }
                self.objects.insert(object.key().clone(), object);
            }
            Fact::Deleted(object) => drop(self.objects.swap_remove(object.key())),
            Fact::Listed(scope) => drop(self.scopes.insert(scope)),
            Fact::Gap(gap) => self.scopes.retain(|scope| !gap.contains(scope)),
            _ => {}
        }
        Ok(())
    }
}

/// When the log wrote each object, and a time by which the listing had not been made.
fn compare(log: &Log, listing: &Listing) -> Result<(Map<Key, WritesToObject>, Time)> {
    let mut writes = Map::<Key, WritesToObject>::default();
    let mut listed_at = listing
        .objects
        .values()
        .filter_map(|object| latest_time_in(object, TrustedClocks::All))
        .max()
        .unwrap_or(Time::EPOCH);
    for write in log.successes() {
        let (_, time, entry) = write?;
        let target = log.key_of(&entry);
        let results = results(&entry, &target);
        let named = results.is_empty().then_some(&target).filter(|key| !key.name().is_empty());
        for key in results.iter().map(Object::key).chain(named) {
            let listed = listing.objects.get(key);
            let written = writes.entry(key.clone()).or_insert(WritesToObject {
                existed: !entry.creates(),
                times: Vec::new(),
                reached_listed: None,
            });
            written.times.extend(listed.map(|_| time));
            let is_listed_version = |result: &Object| {
                listed.is_some_and(|listed| result.key() == key && result.meta().version() == listed.meta().version())
            };
            written.reached_listed = written.reached_listed.or(results.iter().any(is_listed_version).then_some(time));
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
    Ok((writes, listed_at))
}
