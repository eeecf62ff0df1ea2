//! Finding the real controllers' writes in a watch log, by the audit log of the same run.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::{json_lines, unpack};

/// The writes that controllers made while the watch ran, in order: the reconciler that stands for
/// the writer, the audit entry, and the position of the event among `events`.
pub fn controller_writes(folder: &Path, events: &[Value]) -> Vec<(&'static str, Value, usize)> {
    let was_watched = |entry: &Value| entry["requestReceivedTimestamp"].as_str() > events[0]["time"].as_str();
    let succeeded = |entry: &Value| entry["responseStatus"]["code"].as_u64().is_some_and(|code| code < 300);
    let mut by_uid = BTreeMap::<&str, Vec<(usize, &Value)>>::new();
    for (index, event) in events.iter().enumerate() {
        by_uid.entry(event["object"]["metadata"]["uid"].as_str().unwrap_or_default()).or_default().push((index, event));
    }
    let entries = json_lines(&unpack(folder.join("audit.jsonl.zst"))).into_iter().filter(was_watched).filter(succeeded);
    entries
        .filter(|entry| entry["objectRef"]["resource"] != "events")
        .filter_map(|entry| Some((reconciler_behind(&entry)?, event_of(&entry, &by_uid)?, entry)))
        .map(|(name, index, entry)| (name, entry, index))
        .collect()
}

/// The reconciler that stands for the writer of an audit entry.
fn reconciler_behind(entry: &Value) -> Option<&'static str> {
    let is_eviction = entry["verb"] != "update" && entry["objectRef"]["resource"] == "pods";
    Some(match entry["user"]["username"].as_str()?.strip_prefix("system:serviceaccount:kube-system:")? {
        "endpoint-controller" => "endpoints",
        "endpointslice-controller" => "endpoint-slices",
        "endpointslicemirroring-controller" => "slice-mirroring",
        "replicaset-controller" | "replication-controller" => "replica-set",
        "deployment-controller" => "deployment",
        "statefulset-controller" => "stateful-set",
        "daemon-set-controller" => "daemon-set",
        "persistent-volume-binder" => "volume-binding",
        "pvc-protection-controller" | "pv-protection-controller" => "volume-protection",
        "job-controller" => "job",
        "cronjob-controller" => "cron-job",
        "ttl-after-finished-controller" => "job-ttl",
        "disruption-controller" => "disruption",
        "resourcequota-controller" => "quota",
        "service-account-controller" => "service-account",
        "generic-garbage-collector" => "garbage-collector",
        "pod-garbage-collector" => "pod-gc",
        "namespace-controller" => "namespace",
        "node-controller" if is_eviction => "taint-eviction",
        "node-controller" => "node-lifecycle",
        _ => return None,
    })
}

/// The watch event that an audit entry's write caused, if it changed anything.
fn event_of(entry: &Value, by_uid: &BTreeMap<&str, Vec<(usize, &Value)>>) -> Option<usize> {
    let reply = &entry["responseObject"];
    let uid = reply["metadata"]["uid"].as_str().or(reply["details"]["uid"].as_str())?;
    let version = &reply["metadata"]["resourceVersion"];
    let is_after_request = |event: &Value| event["time"].as_str() >= entry["requestReceivedTimestamp"].as_str();
    let is_removal = |event: &Value| {
        event["type"] == "DELETED" && (version.is_null() || !reply["metadata"]["deletionTimestamp"].is_null())
    };
    let versions = by_uid.get(uid)?;
    let candidates = || versions.iter().copied().filter(|(_, event)| is_after_request(event));
    let by_version = candidates().find(|(_, event)| event["object"]["metadata"]["resourceVersion"] == *version);
    by_version.or_else(|| candidates().next().filter(|(_, event)| is_removal(event))).map(|(index, _)| index)
}
