//! `enlist`: Skupper's service records, for the Services and Deployments that ask for a proxy.

mod explain;
mod merge;
mod quirks;
mod records;
mod source;

use std::time::Duration;

use explain::History;
use merge::{KINDS, Merge, Merged};
use quirks::{Quirk, Quirks};
use records::{CONFIG_MAP, Records};
use source::{Claim, Offer, Source, is_source};

use super::FAMILY;
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Setting, Spec, Unknown, View};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Map, Object, Set, Time};
use crate::store::{Change, Query};

/// How long a write may be missing before that is put down to a quirk.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub(super) struct Enlist {
    quirks: Quirks,
    /// The namespaces that have had a source or records, by the key of their ConfigMap.
    sites: Map<Key, Site>,
}

#[derive(Clone, Default)]
struct Site {
    /// The places that sources have given up, until they are gone from the records.
    released: Set<Claim>,
    /// With quirks a second pass changes the records again, so what counts is where the last began.
    /// This is the ConfigMap as it was then,
    base: Option<Object>,
    /// these are the kinds that have changed since, the latest last,
    changed: Vec<Kind>,
    /// and this is whether the ConfigMap has been written since.
    is_answered: bool,
    last_change: Time,
}

impl Reconciler for Enlist {
    fn spec(&self) -> Spec {
        let output = Output::derived(Kind::CONFIG_MAP, |config_map| config_map.name() == CONFIG_MAP);
        Spec::new("enlist").family(FAMILY).reads_any(KINDS).owns(output).called_for_by(is_source)
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting::with("quirks", |list| list.parse().map(|quirks| self.quirks = quirks))]
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let is_records = change.key().kind() == Kind::CONFIG_MAP;
        let matters = if is_records { change.key().name() == CONFIG_MAP } else { change.versions().any(is_source) };
        if !matters && (is_records || self.sites.is_empty()) {
            return;
        }
        let key = change.key().sibling(Kind::CONFIG_MAP, CONFIG_MAP);
        // The original runs a batch for any object of a kind, annotated or not.
        let site = if matters { Some(self.sites.entry(key.clone()).or_default()) } else { self.sites.get_mut(&key) };
        let Some(site) = site else { return };
        if matters {
            site.last_change = view.now();
        }
        if is_records {
            site.note_records(change);
        } else {
            site.note_source(change, view.peek(&key));
        }

        // Only shadows recheck, so under this second key a recording is explained and a run's own output is not.
        queue.recheck(key.sibling(Kind::NAMESPACE, key.namespace()));
        if is_records && self.quirks.has(Quirk::SeparateBatches) {
            queue.recheck(key);
        } else if matters || self.quirks != Quirks::NONE {
            queue.add(key);
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // A source that a view lacks would lose its record.
        cx.caught_up(KINDS.into_iter().chain([Kind::CONFIG_MAP]))?;
        let explains = key.kind() == Kind::NAMESPACE;
        let key = if explains { &Key::new(key.cluster(), Kind::CONFIG_MAP, key.name(), CONFIG_MAP) } else { key };
        let Some(site) = self.sites.get(key) else { return Ok(Plan::none()) };
        let config_map = cx.object(key)?;
        let current = records::read(config_map)?;
        let waits = explains || !self.quirks.has(Quirk::SeparateBatches);
        let (sources, known) = sources_in(key.namespace(), waits, cx)?;
        let merge = Merge { sources: &sources, known: &known, released: &site.released, quirks: self.quirks };

        if explains {
            let settles = Some(site.last_change + PATIENCE).filter(|time| cx.now() < *time);
            let history = History {
                base: &records::read(site.base.as_ref())?,
                changed: &site.changed,
                is_settled: settles.is_none(),
            };
            return Ok(history.explain(merge, &current).into_iter().fold(Plan::none().again_at(settles), Plan::report));
        }
        let Merged { records: desired, complaints } = site.next(merge, &current)?;
        let plan = records::write(key, config_map, &current, &desired).into_iter().collect();
        Ok(complaints.into_iter().fold(plan, Plan::report))
    }
}

impl Site {
    fn note_records(&mut self, change: &Change) {
        if self.is_answered || self.changed.is_empty() {
            self.begin(change.after());
        } else {
            self.is_answered = true;
        }
    }

    fn note_source(&mut self, change: &Change, config_map: Option<&Object>) {
        if self.is_answered {
            self.begin(config_map);
        }
        let kind = change.key().kind();
        self.changed.retain(|earlier| *earlier != kind);
        self.changed.push(kind);

        let supplied = |object: Option<&Object>| {
            let source = Source::of(object?).ok()??;
            matches!(source.offer, Offer::Target { .. }).then_some(source.claim)
        };
        self.released
            .extend(supplied(change.before()).filter(|claim| Some(claim) != supplied(change.after()).as_ref()));
    }

    fn begin(&mut self, config_map: Option<&Object>) {
        (self.base, self.is_answered) = (config_map.cloned(), false);
        self.changed.clear();
        if !self.released.is_empty() {
            let records = records::read(config_map).unwrap_or_default();
            self.released.retain(|Claim { address, target: name, .. }| {
                let mut targets = records.get(address).into_iter().flat_map(|record| record.items("/targets"));
                targets.any(|target| target["name"].as_str() == name.as_deref())
            });
        }
    }

    /// What the `current` records should become.
    fn next(&self, merge: Merge<'_>, current: &Records) -> Result<Merged, Unknown> {
        if self.is_answered && merge.quirks != Quirks::NONE {
            let base = records::read(self.base.as_ref())?;
            let owed = merge.run(&base, &self.changed);
            let is_done =
                owed.records == *current || (owed.records == base && merge.quirks.has(Quirk::SeparateBatches));
            if is_done {
                return Ok(Merged { records: current.clone(), ..owed });
            }
        }
        Ok(merge.run(current, &self.changed))
    }
}

/// The sources, and the kinds of which all are known. It `waits` for every kind that the trace has.
fn sources_in(namespace: &str, waits: bool, view: &View<'_>) -> Result<(Vec<Source>, Vec<Kind>), Unknown> {
    let (mut sources, mut known) = (Vec::new(), Vec::new());
    for kind in KINDS {
        let objects = match view.objects(kind, Query::InNamespace(namespace)) {
            Ok(objects) => {
                known.push(kind);
                objects
            }
            Err(unknown) if waits && view.is_recorded(kind) => return Err(unknown),
            Err(_) => view.seen(kind, Query::InNamespace(namespace)),
        };
        for object in objects {
            sources.extend(Source::of(object)?);
        }
    }
    Ok((sources, known))
}
