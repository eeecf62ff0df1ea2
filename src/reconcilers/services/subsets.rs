//! Grouping the addresses of an Endpoints object into subsets.

use std::collections::BTreeMap;

use crate::object::Map;
use crate::object::views::{Address, Port, Subset};

/// What Endpoints say, however they are grouped: for each port, the addresses and whether they are
/// ready. A headless Service may have addresses without a port.
#[derive(Default, PartialEq, Eq)]
pub(super) struct Routes(BTreeMap<Option<Port>, Map<Address, bool>>);

impl Routes {
    pub fn of(subsets: &[Subset]) -> Self {
        let mut routes = Self::default();
        for subset in subsets {
            let ports = subset.ports.iter().cloned().map(Some).chain(subset.ports.is_empty().then_some(None));
            for port in ports {
                subset.all_addresses().for_each(|(address, ready)| routes.add(port.clone(), address.clone(), ready));
            }
        }
        routes
    }

    /// An address that is listed both ways is not ready.
    pub fn add(&mut self, port: Option<Port>, address: Address, ready: bool) {
        *self.0.entry(port).or_default().entry(address).or_insert(ready) &= ready;
    }

    /// How many addresses there are, if each counts once for each of its ports.
    pub fn len(&self) -> usize {
        self.0.values().map(Map::len).sum()
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.0.iter().all(|(port, addresses)| {
            let own = self.0.get(port);
            addresses.iter().all(|(address, ready)| own.and_then(|own| own.get(address)) == Some(ready))
        })
    }

    /// One subset for each group of ports that have the very same addresses.
    pub fn subsets(&self) -> Vec<Subset> {
        let mut groups: Vec<(&Map<Address, bool>, Vec<Port>)> = Vec::new();
        for (port, addresses) in &self.0 {
            match groups.iter_mut().find(|(shared, _)| *shared == addresses) {
                Some((_, ports)) => ports.extend(port.clone()),
                None => groups.push((addresses, port.iter().cloned().collect())),
            }
        }
        let subset = |(addresses, ports): (&Map<Address, bool>, _)| {
            let mut sorted: Vec<_> = addresses.iter().collect();
            sorted.sort_unstable();
            let those = |wanted| {
                sorted.iter().filter(|(_, ready)| **ready == wanted).map(|(address, _)| (*address).clone()).collect()
            };
            Subset { ports, addresses: those(true), not_ready_addresses: those(false) }
        };
        groups.into_iter().map(subset).collect()
    }
}

/// How many addresses are ready, and how many are not.
pub(super) fn count(subsets: &[Subset]) -> (usize, usize) {
    subsets.iter().fold((0, 0), |(ready, unready), subset| {
        (ready + subset.addresses.len(), unready + subset.not_ready_addresses.len())
    })
}

/// Cuts `subsets` down to `limit` addresses, the ready ones first, and returns whether any went.
pub(super) fn truncate(subsets: &mut Vec<Subset>, limit: usize) -> bool {
    let (ready, unready) = count(subsets);
    if ready + unready <= limit {
        return false;
    }
    share_out(subsets.iter_mut().map(|subset| &mut subset.addresses), ready, limit);
    share_out(subsets.iter_mut().map(|subset| &mut subset.not_ready_addresses), unready, limit.saturating_sub(ready));
    subsets.retain(|subset| subset.all_addresses().next().is_some());
    true
}

/// Gives each list its share of `room`, rounded up for as long as the room lasts.
fn share_out<'a>(lists: impl Iterator<Item = &'a mut Vec<Address>>, total: usize, room: usize) {
    let mut left = room;
    for list in lists.filter(|list| !list.is_empty()) {
        list.truncate((list.len() * room).div_ceil(total).min(left));
        left -= list.len();
    }
}
