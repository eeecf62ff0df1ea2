//! The time of an event that was recorded without one.

use memchr::memmem;

use crate::object::{Object, Time};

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

/// The latest moment that `object` says has passed. The version cannot be older than that.
pub(super) fn latest_time_in(object: &Object) -> Option<Time> {
    let json = object.json();
    let noted = memmem::find_iter(json.as_bytes(), b"\":\"20").filter_map(|key_end| {
        let key = &json[..key_end];
        let (value, after) = json[key_end + 3..].split_once('"')?;
        // A `time` counts in `managedFields` only. Its neighbours there depend on who printed it.
        let is_write_time = key.ends_with("\"time") && (after.starts_with(",\"fieldsType\"") || in_sorted_entry(key));
        (is_write_time || PAST_TENSE.iter().any(|name| key.ends_with(name))).then(|| value.parse().ok())?
    });
    noted.chain(object.meta().created).chain(object.meta().terminating_since()).max()
}

fn in_sorted_entry(key: &str) -> bool {
    ["\"Update\",\"time", "\"Apply\",\"time", "\"subresource\":\"status\",\"time", "\"subresource\":\"scale\",\"time"]
        .iter()
        .any(|ending| key.ends_with(ending))
}
