//! What a run has made and taken away: objects, and the endpoints that get traffic.

use std::fmt;

use super::aliases::Aliases;
use crate::analysis::broken_invariant;
use crate::error::{Error, Result};
use crate::object::views::{EndpointSlice, Endpoints, SERVICE_NAME_LABEL, TargetRef};
use crate::object::{Key, Kind, Map, Object, Text};
use crate::store::{Change, Store};
use crate::trace::Event;

/// Events tell how a run got to its end, and a Lease who was there, so runs are not compared by them.
pub(super) fn is_history(object: &Object) -> bool {
    object.kind() == Kind::EVENT || (object.kind() == Kind::LEASE && object.key().namespace() != "kube-node-lease")
}

/// Folds a run's events again, to see the states between its steps.
#[derive(Clone, Default)]
pub(super) struct Tally {
    store: Store,
    folded: usize,
    pub aliases: Aliases,
    counts: Map<Item, Count>,
}

/// Something of which there can be several, since generated names count as one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Item {
    /// An object or, for an endpoint, the Endpoints or the slices of a Service.
    pub holder: Key,
    endpoint: Option<Text>,
}

#[derive(Clone, Default)]
struct Count {
    count: i64,
    removals: i64,
    /// The removal that left fewest.
    low: Option<Removal>,
}

#[derive(Clone)]
pub(super) struct Removal {
    left: i64,
    /// The object as it was before.
    pub object: Object,
    /// The index of the event.
    pub event: usize,
}

impl Tally {
    /// Fails if one of the new events does what the API server never allows.
    pub fn catch_up(&mut self, events: &[Event]) -> Result<()> {
        while let Some(event) = events.get(self.folded) {
            for change in self.store.apply(event) {
                if let Some(notice) = broken_invariant(&change, event.time) {
                    return Err(Error::new(notice.to_string()));
                }
                self.enter(&change);
            }
            self.folded += 1;
        }
        Ok(())
    }

    /// The items that this run removed more often than the run without faults, and left fewer of than that ever did.
    pub fn losses<'a>(&'a self, fault_free: &'a Self) -> impl Iterator<Item = (&'a Item, &'a Removal)> {
        self.counts.iter().filter_map(|(item, held)| {
            let (low, kept) = (held.low.as_ref()?, fault_free.counts.get(item)?);
            let floor = kept.low.as_ref().map_or(kept.count, |low| low.left);
            (low.left < floor && held.removals > kept.removals).then_some((item, low))
        })
    }

    fn enter(&mut self, change: &Change) {
        match change.after() {
            Some(object) => self.aliases.learn(object, change.before().is_none()),
            None => self.aliases.retire(change.object()),
        }
        let is_kept = change.before().is_some() && !change.alters(|object| object.meta().is_terminating());
        if is_kept && ![Kind::ENDPOINTS, Kind::ENDPOINT_SLICE].contains(&change.key().kind()) {
            return;
        }
        let mut balance = Map::<Item, i64>::default();
        for (side, sign) in [(change.before(), -1), (change.after(), 1)] {
            for item in side.map(|object| self.items(object)).unwrap_or_default() {
                *balance.entry(item).or_default() += sign;
            }
        }
        for (item, difference) in balance {
            let held = self.counts.entry(item).or_default();
            held.count += difference;
            held.removals -= difference.min(0);
            if let Some(object) = change.before().filter(|_| difference < 0)
                && held.low.as_ref().is_none_or(|low| held.count < low.left)
            {
                held.low = Some(Removal { left: held.count, object: object.clone(), event: self.folded });
            }
        }
    }

    fn items(&self, object: &Object) -> Vec<Item> {
        let holder = self.aliases.key(object.key());
        let endpoint = |holder: &Key, target: &Option<TargetRef>, address: &Text| Item {
            holder: holder.clone(),
            endpoint: Some(target.as_ref().map_or_else(|| address.clone(), |target| self.aliases.name(&target.name))),
        };
        let itself = Item { holder: holder.clone(), endpoint: None };
        match object.kind() {
            _ if object.meta().is_terminating() || is_history(object) => Vec::new(),
            Kind::ENDPOINTS => {
                let subsets = object.view::<Endpoints>().into_iter().flat_map(|endpoints| &endpoints.subsets);
                let ready = subsets.flat_map(|subset| &subset.addresses);
                ready.map(|address| endpoint(&holder, &address.target_ref, &address.ip)).chain([itself]).collect()
            }
            // How endpoints are packed into slices is free, so only the endpoints count.
            Kind::ENDPOINT_SLICE => {
                let holder = object.labels().get(SERVICE_NAME_LABEL).map(|name| holder.sibling(holder.kind(), name));
                let endpoints = object.view::<EndpointSlice>().into_iter().flat_map(|slice| &slice.endpoints);
                let ready = endpoints.filter(|endpoint| endpoint.conditions.ready != Some(false));
                ready.filter_map(|it| Some(endpoint(holder.as_ref()?, &it.target_ref, it.addresses.first()?))).collect()
            }
            _ => vec![itself],
        }
    }
}

/// Writes what a removal of it is.
impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.endpoint, self.holder.kind()) {
            (None, _) => write!(f, "{} was deleted", self.holder),
            (Some(endpoint), Kind::ENDPOINTS) => write!(f, "{endpoint} was unpublished from {}", self.holder),
            (Some(endpoint), _) => {
                write!(f, "{endpoint} was unpublished from the slices of {}", self.holder.namesake(Kind::SERVICE))
            }
        }
    }
}
