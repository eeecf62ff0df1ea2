//! Whether, and how soon, a node that is down gets the taint that evicts its pods.

use std::time::Duration;

use super::is_down;
use crate::engine::{Plan, Setting, Unknown, View};
use crate::object::views::{NODES, ZONE_LABEL};
use crate::object::{Object, Text};
use crate::store::{Index, Query};

/// A node with this label does not count towards the health of its zone.
const EXCLUDED_LABEL: &str = "node.kubernetes.io/exclude-disruption";

/// The labels of a region and of a zone. Of each pair the older wins.
const PLACE_LABELS: [[&str; 2]; 2] = [
    ["failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"],
    ["failure-domain.beta.kubernetes.io/zone", ZONE_LABEL],
];

const UP: &str = "up";
const DOWN: &str = "down";

/// Files a node that counts under its health, and under that [in its zone](in_zone).
const BY_HEALTH: Index = Index::new("kreplay/zone-health", |node| {
    let health = if is_down(node) { DOWN } else { UP };
    if node.labels().get(EXCLUDED_LABEL).is_some() { Vec::new() } else { vec![health.into(), in_zone(health, node)] }
});

const RATE: &str = "nodeEvictionRate";
const SECONDARY_RATE: &str = "secondaryNodeEvictionRate";
const UNHEALTHY_SHARE: &str = "unhealthyZoneThreshold";
const LARGE_SIZE: &str = "largeClusterSizeThreshold";

/// When too many nodes are down, the fault more likely lies in the network or the control plane.
#[derive(Clone)]
pub(super) struct Limits {
    /// How many nodes of a zone are tainted in a second.
    rate: f64,
    /// The same, in a large zone that is unhealthy. A small one is left alone.
    secondary_rate: f64,
    /// The share of a zone that is down when it turns unhealthy.
    unhealthy_share: f64,
    /// A zone with more nodes than this is large.
    large_size: usize,
}

/// The pace of evictions in one zone.
pub(super) struct Pace {
    rate: f64,
    /// The setting that the rate comes from.
    setting: &'static str,
    /// How many nodes are down, and so may be waiting for their turn.
    down: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { rate: 0.1, secondary_rate: 0.01, unhealthy_share: 0.55, large_size: 50 }
    }
}

impl Limits {
    pub fn settings(&mut self) -> [Setting<'_>; 4] {
        [
            Setting::new(RATE, &mut self.rate),
            Setting::new(SECONDARY_RATE, &mut self.secondary_rate),
            Setting::new(UNHEALTHY_SHARE, &mut self.unhealthy_share),
            Setting::new(LARGE_SIZE, &mut self.large_size),
        ]
    }

    /// The pace in the zone of `node`. `None` if every node of the cluster is down, which ends all evictions.
    pub fn pace(&self, node: &Object, view: &View<'_>) -> Result<Option<Pace>, Unknown> {
        // A node that is unknown could tip the balance.
        view.objects(NODES, Query::All)?;
        if !view.has_seen(NODES, Query::Indexed(BY_HEALTH, UP)) {
            return Ok(None);
        }
        let (size, down) = zone_size_and_down(node, view);
        Ok(Some(self.pace_with(size, down)))
    }

    /// Whether the pace for other nodes may have changed since `node` failed, recovered or went.
    pub fn may_be_tipped_by(&self, node: &Object, view: &View<'_>) -> bool {
        let (size, down) = zone_size_and_down(node, view);
        let earlier = [(size, down.saturating_sub(1)), (size, down + 1), (size + 1, down + 1), (size + 1, down)];
        earlier.into_iter().any(|(was, were)| self.pace_with(was, were).setting != self.pace_with(size, down).setting)
            || view.seen(NODES, Query::Indexed(BY_HEALTH, UP)).len() <= 1
    }

    /// The pace in a zone of this `size` with so many nodes `down`.
    fn pace_with(&self, size: usize, down: usize) -> Pace {
        let is_unhealthy = 2 < down && down < size && down as f64 / size as f64 >= self.unhealthy_share;
        match (is_unhealthy, size > self.large_size) {
            (false, _) => Pace { rate: self.rate, setting: RATE, down },
            (true, true) => Pace { rate: self.secondary_rate, setting: SECONDARY_RATE, down },
            (true, false) => Pace { rate: 0.0, setting: LARGE_SIZE, down },
        }
    }

    /// Allows for the nodes that may be ahead of the one that `plan` taints.
    pub fn in_turn(&self, plan: Plan, pace: &Pace, monitor_period: Duration) -> Plan {
        let waiting = Duration::try_from_secs_f64(pace.down as f64 / pace.rate).unwrap_or(Duration::MAX);
        let plan = plan.within(waiting.saturating_add(monitor_period)).assuming(pace.setting, pace.rate);
        if pace.down > 2 { plan.assuming(UNHEALTHY_SHARE, self.unhealthy_share) } else { plan }
    }
}

impl Pace {
    pub fn is_halted(&self) -> bool {
        self.rate <= 0.0
    }
}

/// How many nodes there are in the zone of `node`, and how many of them are down.
fn zone_size_and_down(node: &Object, view: &View<'_>) -> (usize, usize) {
    let [up, down] = [UP, DOWN].map(|health| view.seen(NODES, Query::Indexed(BY_HEALTH, &in_zone(health, node))).len());
    (up + down, down)
}

/// The term for the nodes of this `health` in the zone of `node`.
fn in_zone(health: &str, node: &Object) -> Text {
    let zone = PLACE_LABELS.map(|names| names.iter().find_map(|name| node.labels().get(name)));
    format!("{health} in {zone:?}").into()
}
