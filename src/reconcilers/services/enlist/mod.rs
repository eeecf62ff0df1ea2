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

/// How long Skupper has to write before a missing write is blamed on a quirk.
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub(super) struct Enlist {
    quirks: Quirks,
    /// The namespaces that have had a source or records, by the key of their ConfigMap.
    sites: Map<Key, Site>,
}

#[derive(Clone, Default)]
struct Site {
    /// The targets that their sources no longer ask for, until they are gone from the records.
    released: Set<Claim>,
    /// The ConfigMap before the latest changes to sources. Merging with quirks is not idempotent, so it starts from here.
    base: Option<Object>,
    /// The kinds of source that have changed since `base`, the latest last.
    changed: Vec<Kind>,
    /// Whether the ConfigMap has been written since those changes.
    is_written: bool,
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

        // The Namespace's key asks for an explanation of the recorded records. Only shadows recheck, so only they give one.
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
            let settles = Some(site.last_change + WRITE_TIMEOUT).filter(|time| cx.now() < *time);
            let history = History {
                base: &records::read(site.base.as_ref())?,
                changed: &site.changed,
                is_settled: settles.is_none(),
            };
            return Ok(history.explain(merge, &current).into_iter().fold(Plan::none().again_at(settles), Plan::report));
        }
        let Merged { records: desired, warnings } = site.next(merge, &current)?;
        let plan = records::write(key, config_map, &current, &desired).into_iter().collect();
        Ok(warnings.into_iter().fold(plan, Plan::report))
    }
}

impl Site {
    fn note_records(&mut self, change: &Change) {
        if self.is_written || self.changed.is_empty() {
            self.begin(change.after());
        } else {
            self.is_written = true;
        }
    }

    fn note_source(&mut self, change: &Change, config_map: Option<&Object>) {
        if self.is_written {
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
        (self.base, self.is_written) = (config_map.cloned(), false);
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
        if self.is_written && merge.quirks != Quirks::NONE {
            let base = records::read(self.base.as_ref())?;
            let expected = merge.run(&base, &self.changed);
            let is_done =
                expected.records == *current || (expected.records == base && merge.quirks.has(Quirk::SeparateBatches));
            if is_done {
                return Ok(Merged { records: current.clone(), ..expected });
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
