//! Whether, and how soon, a node that is down gets the taint that evicts its pods.

use std::time::Duration;

use super::down_nodes;
use crate::engine::{Plan, Setting, Unknown, View};
use crate::object::Object;
use crate::object::views::{NODES, ZONE_LABEL};
use crate::store::Query;

/// A node with this label does not count towards the health of its zone.
const EXCLUDED_LABEL: &str = "node.kubernetes.io/exclude-disruption";

/// The labels of a region and of a zone. Of each pair the older wins.
const PLACE_LABELS: [[&str; 2]; 2] = [
    ["failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"],
    ["failure-domain.beta.kubernetes.io/zone", ZONE_LABEL],
];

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
        let (mut nodes, mut all_down) = (view.objects(NODES, Query::All)?, down_nodes(view));
        for list in [&mut nodes, &mut all_down] {
            list.retain(|node| node.labels().get(EXCLUDED_LABEL).is_none());
        }
        if all_down.len() == nodes.len() {
            return Ok(None);
        }
        let own_zone = zone(node);
        let [size, down] = [nodes, all_down].map(|list| list.iter().filter(|other| zone(other) == own_zone).count());
        let is_unhealthy = 2 < down && down < size && down as f64 / size as f64 >= self.unhealthy_share;
        Ok(Some(match (is_unhealthy, size > self.large_size) {
            (false, _) => Pace { rate: self.rate, setting: RATE, down },
            (true, true) => Pace { rate: self.secondary_rate, setting: SECONDARY_RATE, down },
            (true, false) => Pace { rate: 0.0, setting: LARGE_SIZE, down },
        }))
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

fn zone(node: &Object) -> [Option<&str>; 2] {
    PLACE_LABELS.map(|names| names.iter().find_map(|name| node.labels().get(name)))
}
