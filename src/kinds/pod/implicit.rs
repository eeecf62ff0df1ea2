//! The fields that admission and kubelets add to every pod.

use serde_json::Value;

use super::spec::CONTAINER_LISTS;
use crate::kinds::{ImplicitField, remove_items};
use crate::object::tree::Tree;
use crate::object::views::TOKEN_VOLUME_PREFIX;

pub(super) const FIELDS: &[ImplicitField] = &[
    ImplicitField { name: "kube-api-access", remove: remove_token_volume },
    ImplicitField {
        name: "initContainerStatuses",
        remove: |pod| remove_reported(pod, &["/initContainerStatuses"], &[]),
    },
    ImplicitField { name: "imageID", remove: |pod| remove_reported(pod, &[], &["/imageID"]) },
    ImplicitField { name: "containerID", remove: |pod| remove_reported(pod, &[], &CONTAINER_IDS) },
    // It comes last, as it takes away the sign that the others go by.
    ImplicitField { name: "statusDetails", remove: remove_status_details },
];

/// Only a kubelet sets this condition. A status without it was written by hand, and is shown as it is.
const KUBELET_CONDITION: &str = "PodReadyToStartContainers";

const CONTAINER_IDS: [&str; 3] = ["/containerID", "/state/terminated/containerID", "/lastState/terminated/containerID"];

fn is_reported(pod: &Value) -> bool {
    pod.items("/status/conditions").iter().any(|condition| condition["type"] == KUBELET_CONDITION)
}

/// Removes paths from the status that a kubelet has reported, and from that of each container.
fn remove_reported(pod: &mut Value, of_pod: &[&str], of_containers: &[&str]) {
    if is_reported(pod) {
        let status = pod.entry("/status");
        of_pod.iter().for_each(|path| drop(status.remove(path)));
        for list in ["/initContainerStatuses", "/containerStatuses"] {
            for container in status.items_mut(list) {
                of_containers.iter().for_each(|path| drop(container.remove(path)));
            }
        }
    }
}

/// What only repeats the rest of the status.
fn remove_status_details(pod: &mut Value) {
    if !is_reported(pod) {
        return;
    }
    remove_reported(
        pod,
        &["/hostIPs"],
        &["/started", "/state/terminated/startedAt", "/lastState/terminated/startedAt"],
    );
    let is_backing_off = |container: &&mut Value| container.at("/state/waiting/reason") == "CrashLoopBackOff";
    for container in pod.items_mut("/status/containerStatuses").iter_mut().filter(is_backing_off) {
        container.remove("/state/waiting/message");
    }
    let reasons = ["ContainersNotReady", "PodCompleted", "PodFailed"];
    for condition in pod.items_mut("/status/conditions").iter_mut().filter(|it| reasons.contains(&it.text("/reason"))) {
        condition.remove("/reason");
        condition.remove("/message");
    }
    remove_items(pod, "/status/conditions", |condition| condition["type"] == KUBELET_CONDITION);
}

fn remove_token_volume(pod: &mut Value) {
    let is_token = |item: &Value| item.text("/name").starts_with(TOKEN_VOLUME_PREFIX);
    let spec = pod.entry("/spec");
    remove_items(spec, "/volumes", is_token);
    for list in CONTAINER_LISTS {
        spec.items_mut(list).iter_mut().for_each(|container| remove_items(container, "/volumeMounts", is_token));
    }
}
