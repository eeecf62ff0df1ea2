//! From the records and the sources of a namespace to its next records.

use serde_json::{Value, json};

use super::quirks::{Quirk, Quirks};
use super::records::Records;
use super::source::{Claim, Offer, Source};
use crate::object::tree::Tree;
use crate::object::{Kind, Map, Set};

/// The kinds of source, in the order in which they are merged.
pub(super) const KINDS: [Kind; 2] = [Kind::SERVICE, Kind::DEPLOYMENT];

/// The `origin` of a record that this controller made, and deletes with its last source.
const OWNED: &str = "annotation";

#[derive(Clone, Copy)]
pub(super) struct Merge<'a> {
    /// Services by name, then Deployments by name.
    pub sources: &'a [Source],
    /// The kinds of which all sources are known. A target of another kind is kept, as its source may exist.
    pub known: &'a [Kind],
    /// The targets that their sources have stopped asking for in this run.
    pub released: &'a Set<Claim>,
    pub quirks: Quirks,
}

pub(super) struct Merged {
    pub records: Records,
    /// About sources that were skipped or have a bad value.
    pub warnings: Vec<String>,
}

impl Merge<'_> {
    /// The outcome of a change to the sources of the `changed` kinds, in that order.
    pub fn run(self, records: &Records, changed: &[Kind]) -> Merged {
        let mut merged = Merged { records: records.clone(), warnings: Vec::new() };
        if self.quirks.has(Quirk::SeparateBatches) {
            changed.iter().for_each(|kind| self.batch(&[*kind], &mut merged));
        } else {
            self.batch(&KINDS, &mut merged);
        }
        merged
    }

    fn batch(self, kinds: &[Kind], Merged { records, warnings }: &mut Merged) {
        let sources = || self.sources.iter().filter(|source| kinds.contains(&source.key.kind()));
        warnings.extend(sources().filter_map(warning));
        if self.quirks.has(Quirk::PortlessServiceAborts)
            && sources().any(|source| matches!(source.offer, Offer::Portless))
        {
            return;
        }
        let mut swept = Vec::new();
        if self.quirks.has(Quirk::SweepIgnoresSources) {
            swept.extend(records.iter().filter(|(_, record)| is_owned(record)).map(|(address, _)| address.clone()));
        }
        self.prune(records);

        let before = self.quirks.has(Quirk::LastWriteWins).then(|| records.clone());
        for source in sources() {
            let address = &source.claim.address;
            match self.merge(source, before.as_ref().unwrap_or(records).get(address)) {
                Ok(record) => records.extend(record.map(|record| (address.clone(), record))),
                Err(conflict) => warnings.push(conflict),
            }
        }
        swept.iter().for_each(|address| drop(records.remove(address)));
    }

    /// Removes the records and targets that have lost their sources.
    fn prune(self, records: &mut Records) {
        let mut by_address = Map::<&str, Vec<&Source>>::default();
        self.sources.iter().for_each(|source| by_address.entry(&source.claim.address).or_default().push(source));
        records.retain(|address, record| {
            let (protocol, owned) = (record.text("/protocol").to_owned(), is_owned(record));
            let sources = by_address.get(address.as_str()).into_iter().flatten();
            let claimed: Set<_> = sources
                .filter(|source| source.claims(&protocol))
                .map(|source| source.claim.target.as_deref())
                .collect();
            let is_claimed = |target: &Value| {
                let name = target["name"].as_str();
                claimed.contains(&name)
                    || !self.known.contains(&if name.is_some() { Kind::DEPLOYMENT } else { Kind::SERVICE })
            };
            if owned && claimed.is_empty() && !record.items("/targets").iter().any(is_claimed) {
                return false;
            }
            let was_supplied = |target: &Value| {
                let target = target["name"].as_str().map(Into::into);
                self.released.contains(&Claim { address: address.clone(), protocol: protocol.as_str().into(), target })
            };
            if !self.quirks.has(Quirk::StaleTarget) {
                remove_targets(record, |target| !is_claimed(target) && (owned || was_supplied(target)));
            }
            true
        });
    }

    /// The record with the target of `source` in it, unless that changes nothing.
    fn merge(self, source: &Source, record: Option<&Value>) -> Result<Option<Value>, String> {
        let Offer::Target { port, target, bad_weight } = &source.offer else { return Ok(None) };
        let Claim { address, protocol, .. } = &source.claim;
        let is_service = source.key.kind() == Kind::SERVICE;
        let mut target = target.clone();
        // The original holds NaN, which equals nothing and is written as null.
        let has_nan = bad_weight.is_some() && self.quirks.has(Quirk::NullWeight);
        if has_nan {
            target["weight"] = Value::Null;
        }

        let Some(record) = record else {
            let mut record = json!({"address": address, "protocol": protocol, "port": port, "targets": [target]});
            record.set("/clobber", is_service.then_some(true));
            record.set("/origin", (!self.quirks.has(Quirk::OriginNotStamped)).then_some(OWNED));
            return Ok(Some(record));
        };
        if record.text("/protocol") != protocol {
            return Err(format!(
                "{} asks for {protocol}, but `{address}` is proxied as {}",
                source.key,
                record.text("/protocol")
            ));
        }
        if *port != 0
            && record["port"] != *port
            && (target["targetPort"].is_null() || self.quirks.has(Quirk::TargetPortOverwritten))
        {
            target["targetPort"] = json!(port);
        }

        let mut merged = record.clone();
        let is_changed = put_target(&mut merged, target) || has_nan;
        if self.quirks.has(Quirk::MergeDropsFields) {
            let kept = ["/address", "/protocol", "/port", "/targets"];
            return Ok(is_changed.then(|| Value::from_fields(kept.map(|path| (path, merged.remove(path))))));
        }
        if is_service {
            merged.set("/clobber", true);
        }
        Ok((is_changed || merged != *record).then_some(merged))
    }
}

fn is_owned(record: &Value) -> bool {
    record["origin"] == OWNED
}

/// Adds `target`, or replaces its namesake in place. Returns whether that was needed.
fn put_target(record: &mut Value, target: Value) -> bool {
    let is_alike = |present: &Value| {
        ["selector", "targetPort", "weight", "filter"].iter().all(|field| present.get(field) == target.get(field))
    };
    match record.items_mut("/targets").iter_mut().find(|present| present["name"] == target["name"]) {
        Some(present) if is_alike(present) => return false,
        Some(present) => *present = target,
        None => record.push("/targets", target),
    }
    true
}

/// Without the Service's own target, Skupper must not take the Service over.
fn remove_targets(record: &mut Value, is_stale: impl Fn(&Value) -> bool) {
    let Some(Value::Array(targets)) = record.get_mut("targets") else { return };
    let removed: Vec<Value> = targets.extract_if(.., |target| is_stale(target)).collect();
    if removed.iter().any(|target| target["name"].is_null()) {
        record.remove("/clobber");
    }
}

fn warning(Source { key, claim, offer }: &Source) -> Option<String> {
    match offer {
        Offer::Portless => Some(format!("{key} is skipped, as it has no ports")),
        Offer::BadAddress => Some(format!("{key} is skipped, as a ConfigMap cannot have the key `{}`", claim.address)),
        Offer::Target { bad_weight: Some(weight), .. } => {
            Some(format!("the weight `{weight}` of {key} is not a number"))
        }
        Offer::Target { .. } | Offer::TakenOver => None,
    }
}
