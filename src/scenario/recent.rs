//! The last events on an object, for explaining a failure.

use serde_json::Value;

use super::pattern::shown;
use crate::display::shortened;
use crate::object::{Key, Map, Object, Set, Span};
use crate::trace::{Event, Fact};

const MAX_EVENTS: usize = 4;
const MAX_FIELDS: usize = 4;
const MAX_VALUE_LENGTH: usize = 40;

/// These change along with others, and would hide them.
const BOOKKEEPING: &[&str] = &[
    "resourceVersion",
    "managedFields",
    "generation",
    "observedGeneration",
    "lastTransitionTime",
    "lastUpdateTime",
    "hostIPs",
    "imageID",
    "containerID",
    "started",
];

/// Drops from a long run's log the events that [`last_events`] will never show.
#[derive(Clone, Default)]
pub(super) struct Pruner {
    /// How many events have been measured, and their size.
    measured: usize,
    bytes: usize,
    bytes_after_pruning: usize,
}

impl Pruner {
    const LEAST_WORTH_PRUNING: usize = 4 << 20;

    /// Prunes once the log has doubled, so that the cost for each event stays constant.
    pub fn prune(&mut self, events: &mut Vec<Event>) {
        let size =
            |events: &[Event]| events.iter().filter_map(|event| Some(event.fact.object()?.json().len())).sum::<usize>();
        self.bytes += size(&events[self.measured..]);
        if self.bytes > Self::LEAST_WORTH_PRUNING.max(2 * self.bytes_after_pruning) {
            let mut left = Map::<Key, usize>::default();
            events
                .iter()
                .filter_map(|event| event.fact.object())
                .for_each(|it| *left.entry(it.key().clone()).or_default() += 1);
            // The first event dates the others, and the oldest that is shown is compared with the one before it.
            let mut is_first = true;
            events.retain(|event| {
                let is_recent = event.fact.object().is_none_or(|object| {
                    left[object.key()] -= 1;
                    left[object.key()] <= MAX_EVENTS
                });
                std::mem::take(&mut is_first) || is_recent
            });
            self.bytes = size(events);
            self.bytes_after_pruning = self.bytes;
        }
        self.measured = events.len();
    }
}

/// A heading, and a line for each of the last of `events` that are about `key`.
pub(super) fn last_events(events: &[Event], key: &Key) -> String {
    let start = events.first().map(|event| event.time).unwrap_or_default();
    let own: Vec<(&Event, &Object)> =
        events.iter().filter_map(|event| Some((event, event.fact.object().filter(|it| it.key() == key)?))).collect();
    let line = |index: usize| {
        let (event, object) = own[index];
        let by = event.writer.as_ref().map(|writer| format!(" by {writer}")).unwrap_or_default();
        let what = match (&event.fact, index.checked_sub(1)) {
            (Fact::Deleted(_), _) => format!("deleted{by}"),
            (Fact::Modified(_), Some(before)) => {
                format!("changed{by}{}", differences(&own[before].1.tree(), &object.tree()))
            }
            _ => format!("added{by}"),
        };
        format!("\n  T+{} {what}", Span(event.time.since(start)))
    };
    let lines: String = (own.len().saturating_sub(MAX_EVENTS)..own.len()).map(line).collect();
    format!("the last events on {key}:{lines}")
}

/// A line for each of the first fields that differ, each after a line break.
pub(super) fn differences(before: &Value, after: &Value) -> String {
    let mut changes = Vec::new();
    compare(before, after, "", &mut changes);
    let more = changes.len().saturating_sub(MAX_FIELDS);
    changes.truncate(MAX_FIELDS);
    changes.extend((more > 0).then(|| format!("and {more} more")));
    changes.iter().map(|change| format!("\n    {change}")).collect()
}

fn compare(before: &Value, after: &Value, path: &str, changes: &mut Vec<String>) {
    let brief = |value| shortened(shown(value), MAX_VALUE_LENGTH);
    match (before, after) {
        _ if before == after => {}
        // A condition's reason and message go with its status.
        _ if path.ends_with(']') && before["type"].is_string() && before["status"] != after["status"] => {
            compare(&before["status"], &after["status"], &format!("{path}.status"), changes);
        }
        (Value::Object(old), Value::Object(new)) => {
            let keys: Set<&str> = old.keys().chain(new.keys()).map(String::as_str).collect();
            for key in keys.into_iter().filter(|key| !BOOKKEEPING.contains(key)) {
                compare(&before[key], &after[key], &format!("{path}.{key}"), changes);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                let label = new["type"].as_str().filter(|_| old["type"] == new["type"]);
                compare(old, new, &format!("{path}[{}]", label.map_or(index.to_string(), Into::into)), changes);
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            changes.push(format!("{}: {} -> {} items", path.trim_start_matches('.'), old.len(), new.len()));
        }
        _ => changes.push(format!("{}: {} -> {}", path.trim_start_matches('.'), brief(before), brief(after))),
    }
}
