//! Objects with all that a controller picks freely taken out.

use std::collections::BTreeSet;

use serde_json::{Value, json};

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn sorted(list: &Value) -> BTreeSet<String> {
    items(list).iter().map(Value::to_string).collect()
}

/// Every statement that Endpoints and slices make, whatever their names, order and packing.
pub fn routing(objects: &[Value]) -> BTreeSet<String> {
    let mut statements = BTreeSet::new();
    for object in objects {
        let metadata = &object["metadata"];
        let mut labels = metadata["labels"].as_object().cloned().unwrap_or_default();
        // Kubernetes 1.29 does not set this one.
        labels.remove("endpoints.kubernetes.io/managed-by");
        if object["kind"] == "Endpoints" {
            let subject = json!([metadata["namespace"], metadata["name"], labels]);
            statements.insert(format!("Endpoints {subject}"));
            for subset in items(&object["subsets"]) {
                let ports = sorted(&subset["ports"]);
                for list in ["addresses", "notReadyAddresses"] {
                    statements.extend(
                        items(&subset[list]).iter().map(|address| format!("{subject} {ports:?} {list} {address}")),
                    );
                }
            }
        } else if object["kind"] == "EndpointSlice" {
            let subject = json!([
                metadata["namespace"],
                labels,
                metadata["ownerReferences"],
                object["addressType"],
                sorted(&object["ports"])
            ]);
            statements.insert(format!("EndpointSlice {subject}"));
            statements.extend(items(&object["endpoints"]).iter().map(|endpoint| format!("{subject} {endpoint}")));
        }
    }
    statements
}

/// A line for each object, without generated names, addresses and placement.
pub fn workloads(objects: &[Value]) -> Vec<String> {
    let conditions = |object: &Value| -> BTreeSet<String> {
        items(&object["status"]["conditions"])
            .iter()
            .map(|it| json!([it["type"], it["status"], it["reason"]]).to_string())
            .collect()
    };
    let describe = |object: &Value| {
        let (metadata, spec) = (&object["metadata"], &object["spec"]);
        let mut counts = object["status"].as_object().cloned().unwrap_or_default();
        counts.retain(|name, _| name.to_lowercase().ends_with("replicas"));
        let mut annotations = metadata["annotations"].as_object().cloned().unwrap_or_default();
        annotations.retain(|name, _| name.starts_with("deployment.kubernetes.io/"));
        let owner = &metadata["ownerReferences"][0]["kind"];
        let count =
            |list: &str| items(&object["subsets"]).iter().map(|subset| items(&subset[list]).len()).sum::<usize>();
        let detail = match object["kind"].as_str()? {
            _ if metadata["namespace"] == "default" => return None,
            "Namespace" | "Node" => json!([metadata["name"], spec["taints"], object["status"]["phase"]]),
            "Service" => json!([metadata["name"], spec["type"], spec["selector"]]),
            "Endpoints" => json!([metadata["name"], count("addresses"), count("notReadyAddresses")]),
            "EndpointSlice" => json!([metadata["labels"], items(&object["endpoints"]).len()]),
            "Pod" => {
                let is_ready = items(&object["status"]["conditions"])
                    .iter()
                    .any(|it| it["type"] == "Ready" && it["status"] == "True");
                json!([
                    metadata["labels"]["app"],
                    spec["containers"][0]["image"],
                    owner,
                    is_ready,
                    metadata["deletionTimestamp"]
                ])
            }
            "Deployment" | "ReplicaSet" | "ReplicationController" => {
                json!([spec["template"]["spec"], spec["replicas"], counts, annotations, owner, conditions(object)])
            }
            _ => return None,
        };
        Some(format!("{} {} {detail}", object["kind"], metadata["namespace"]))
    };
    let mut lines: Vec<String> = objects.iter().filter_map(describe).collect();
    lines.sort();
    lines
}
