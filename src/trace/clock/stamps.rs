//! The times that an object bears, and whose clock they are from.

use std::ops::RangeInclusive;

use memchr::memmem;

use crate::object::tree::Tree;
use crate::object::{Kind, Object, Time};

/// Fields that note when something happened. Others, such as a certificate's expiry, lie ahead.
const PAST_TENSE: [&str; 12] = [
    "\"lastTransitionTime",
    "\"lastUpdateTime",
    "\"lastHeartbeatTime",
    "\"startTime",
    "\"completionTime",
    "\"startedAt",
    "\"finishedAt",
    "\"renewTime",
    "\"lastTimestamp",
    "\"eventTime",
    "\"lastObservedTime",
    "/last-change-trigger-time",
];

/// How many seconds after a pod is scheduled a kubelet with a good clock says that it took it on.
const USUAL_START: RangeInclusive<i64> = -1..=5;

/// Whose timestamps count.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::trace) enum TrustedClocks {
    #[default]
    ControlPlane,
    All,
}

/// The latest moment that `object` says has passed. The version cannot be older than that.
pub(in crate::trace) fn latest_time_in(object: &Object, trusted: TrustedClocks) -> Option<Time> {
    let reads_fields = trusted == TrustedClocks::All || !has_kubelet_times(object);
    let noted = times_in(object, if reads_fields { &PAST_TENSE } else { &[] });
    noted.chain(object.meta().created).chain(object.meta().terminating_since()).max()
}

/// The API server's time at the last write that `managedFields` tell of.
pub(super) fn last_write_time(object: &Object) -> Option<Time> {
    times_in(object, &[]).max()
}

/// Whether the clock of a pod's kubelet agrees with the scheduler's, if the pod tells and has no better times.
pub(in crate::trace) fn kubelet_is_in_step(object: &Object) -> Option<bool> {
    if object.kind() != Kind::POD || last_write_time(object).is_some() {
        return None;
    }
    let status = object.value_at("/status")?;
    let scheduled = status.items("/conditions").iter().find(|condition| condition["type"] == "PodScheduled")?;
    let delay =
        seconds_between(scheduled.text("/lastTransitionTime").parse().ok()?, status.text("/startTime").parse().ok()?);
    Some(USUAL_START.contains(&delay))
}

/// In whole seconds, and negative if `later` is not.
pub(in crate::trace) fn seconds_between(earlier: Time, later: Time) -> i64 {
    later.since(earlier).as_secs() as i64 - earlier.since(later).as_secs() as i64
}

/// Kubelets write these objects, or controllers copy kubelets' times into them.
fn has_kubelet_times(object: &Object) -> bool {
    matches!(object.kind(), Kind::POD | Kind::NODE | Kind::EVENT | Kind::ENDPOINTS | Kind::ENDPOINT_SLICE)
        || object.key().namespace() == "kube-node-lease"
}

/// The times of `managedFields`, and of the fields whose keys end in one of `names`.
fn times_in<'a>(object: &'a Object, names: &'a [&str]) -> impl Iterator<Item = Time> + 'a {
    let json = object.json();
    memmem::find_iter(json.as_bytes(), b"\":\"20").filter_map(move |key_end| {
        let key = &json[..key_end];
        let (value, after) = json[key_end + 3..].split_once('"')?;
        // A `time` counts in `managedFields` only. Its neighbours there depend on who printed it.
        let is_write_time = key.ends_with("\"time") && (after.starts_with(",\"fieldsType\"") || in_sorted_entry(key));
        (is_write_time || names.iter().any(|name| key.ends_with(name))).then(|| value.parse().ok())?
    })
}

fn in_sorted_entry(key: &str) -> bool {
    ["\"Update\",\"time", "\"Apply\",\"time", "\"subresource\":\"status\",\"time", "\"subresource\":\"scale\",\"time"]
        .iter()
        .any(|ending| key.ends_with(ending))
}
