//! `v1beta1` and `v1beta2`, which have no `metadata`, `spec` or `status`.

use serde_json::{Map, Value, json};

use super::conversion::Direction::{self, FromV1, ToV1};
use super::conversion::{self, RESTART_POLICIES, Table};
use crate::object::Kind;
use crate::object::tree::Tree;

const METADATA: &Table = &[
    ("/kind", "/kind"),
    ("/id", "/metadata/name"),
    ("/namespace", "/metadata/namespace"),
    ("/uid", "/metadata/uid"),
    ("/generateName", "/metadata/generateName"),
    ("/selfLink", "/metadata/selfLink"),
    ("/creationTimestamp", "/metadata/creationTimestamp"),
    ("/deletionTimestamp", "/metadata/deletionTimestamp"),
];

/// Shared by whole objects and a controller's pod template.
const LABELS: &Table = &[("/labels", "/metadata/labels"), ("/annotations", "/metadata/annotations")];

const POD: &Table = &[
    ("/desiredState/manifest/containers", "/spec/containers"),
    ("/desiredState/manifest/restartPolicy", "/spec/restartPolicy"),
    ("/desiredState/manifest/dnsPolicy", "/spec/dnsPolicy"),
    ("/desiredState/manifest/hostNetwork", "/spec/hostNetwork"),
    ("/desiredState/manifest/terminationGracePeriodSeconds", "/spec/terminationGracePeriodSeconds"),
    ("/desiredState/host", "/spec/nodeName"),
    ("/nodeSelector", "/spec/nodeSelector"),
    ("/currentState/status", "/status/phase"),
    ("/currentState/message", "/status/message"),
    ("/currentState/podIP", "/status/podIP"),
    ("/currentState/hostIP", "/status/hostIP"),
    ("/currentState/Condition", "/status/conditions"),
];

const PHASES: &Table = &[("Waiting", "Pending"), ("Terminated", "Failed")];
const CONDITION_STATUSES: &Table = &[("Full", "True"), ("None", "False")];

const SERVICE: &Table = &[
    ("/selector", "/spec/selector"),
    ("/type", "/spec/type"),
    ("/sessionAffinity", "/spec/sessionAffinity"),
    ("/portalIP", "/spec/clusterIP"),
    ("/ports", "/spec/ports"),
    ("/publicIPs", "/spec/deprecatedPublicIPs"),
    ("/loadBalancerStatus", "/status/loadBalancer"),
];

/// The fields of a Service with one port, from before there was a list.
const ONLY_PORT: &Table =
    &[("/portName", "/name"), ("/port", "/port"), ("/protocol", "/protocol"), ("/containerPort", "/targetPort")];

const CONTROLLER: &Table = &[
    ("/desiredState/replicas", "/spec/replicas"),
    ("/desiredState/replicaSelector", "/spec/selector"),
    ("/currentState/replicas", "/status/replicas"),
];

pub(super) fn to_v1(old: &Value, kind: Kind) -> Value {
    let mut v1 = mapped(old, kind, ToV1);
    let version = old["resourceVersion"].as_u64().filter(|version| *version > 0);
    v1.set("/metadata/resourceVersion", version.map(|version| version.to_string()));
    match kind {
        Kind::POD => pod_to_v1(old, &mut v1),
        Kind::SERVICE => service_to_v1(old, &mut v1),
        Kind::ENDPOINTS => endpoints_to_v1(old, &mut v1),
        _ => {
            let template = old.at("/desiredState/podTemplate");
            if !template.is_null() {
                ToV1.copy(LABELS, template, v1.entry("/spec/template"));
                pod_to_v1(template, v1.entry("/spec/template"));
            }
            conversion::default_from_template(&mut v1);
        }
    }
    v1
}

pub(super) fn from_v1(v1: &Value, kind: Kind) -> Value {
    let mut old = mapped(v1, kind, FromV1);
    old.set("/resourceVersion", v1.text("/metadata/resourceVersion").parse::<u64>().ok());
    match kind {
        Kind::POD => pod_from_v1(v1, &mut old),
        Kind::SERVICE => service_from_v1(v1, &mut old),
        Kind::ENDPOINTS => endpoints_from_v1(v1, &mut old),
        _ => {
            let template = v1.at("/spec/template");
            if !template.is_null() {
                FromV1.copy(LABELS, template, old.entry("/desiredState/podTemplate"));
                pod_from_v1(template, old.entry("/desiredState/podTemplate"));
            }
        }
    }
    old
}

/// The fields that only have another path in `v1`.
fn mapped(source: &Value, kind: Kind, direction: Direction) -> Value {
    let mut target = json!({});
    direction.copy(METADATA, source, &mut target);
    direction.copy(LABELS, source, &mut target);
    match kind {
        Kind::SERVICE => direction.copy(SERVICE, source, &mut target),
        Kind::REPLICATION_CONTROLLER => direction.copy(CONTROLLER, source, &mut target),
        Kind::ENDPOINTS => {
            target.copy_from(source, "/subsets");
            direction.respell_addresses(&mut target);
        }
        _ => {}
    }
    target
}

fn pod_to_v1(old: &Value, v1: &mut Value) {
    ToV1.copy(POD, old, v1);
    conversion::restart_policy_to_v1(v1.entry("/spec"));
    ToV1.translate(PHASES, v1, "/status/phase");
    for container in v1.items_mut("/spec/containers") {
        ToV1.rename(&[("/command", "/args"), ("/entrypoint", "/command")], container);
    }
    for condition in v1.items_mut("/status/conditions") {
        ToV1.rename(&[("/kind", "/type")], condition);
        ToV1.translate(CONDITION_STATUSES, condition, "/status");
    }
    for (name, status) in old.at("/currentState/info").as_object().into_iter().flatten() {
        let mut status = status.clone();
        status.set("/name", name.as_str());
        v1.push("/status/containerStatuses", status);
    }
}

fn pod_from_v1(v1: &Value, old: &mut Value) {
    FromV1.copy(POD, v1, old);
    if let Some((key, _)) = RESTART_POLICIES.iter().find(|(_, word)| v1.at("/spec/restartPolicy") == word) {
        old.set("/desiredState/manifest/restartPolicy", json!({*key: {}}));
    }
    FromV1.translate(PHASES, old, "/currentState/status");
    for container in old.items_mut("/desiredState/manifest/containers") {
        FromV1.rename(&[("/entrypoint", "/command"), ("/command", "/args")], container);
    }
    for condition in old.items_mut("/currentState/Condition") {
        FromV1.rename(&[("/kind", "/type")], condition);
        FromV1.translate(CONDITION_STATUSES, condition, "/status");
    }
    let by_name = |status: &Value| {
        let mut status = status.clone();
        (status.remove("/name").text("").to_owned(), status)
    };
    let info: Map<String, Value> = v1.items("/status/containerStatuses").iter().map(by_name).collect();
    old.set("/currentState/info", Some(info).filter(|info| !info.is_empty()));
}

fn service_to_v1(old: &Value, v1: &mut Value) {
    conversion::default_service_type(v1, &old["createExternalLoadBalancer"]);
    let is_unset = |target: &Value| target.is_null() || target == 0 || target == "";
    for port in v1.items_mut("/spec/ports") {
        ToV1.rename(&[("/containerPort", "/targetPort")], port);
        if is_unset(&port["targetPort"]) {
            port.set("/targetPort", port["port"].clone());
        }
    }
    if v1.items("/spec/ports").is_empty() && !old["port"].is_null() {
        let mut port = json!({});
        ToV1.copy(ONLY_PORT, old, &mut port);
        // Here no target meant the pod's first port. The empty name stands for that.
        if is_unset(&port["targetPort"]) {
            port.set("/targetPort", "");
        }
        v1.set("/spec/ports", vec![port]);
    }
    for port in v1.items_mut("/spec/ports") {
        port.set_default("/protocol", "TCP");
    }
}

fn service_from_v1(v1: &Value, old: &mut Value) {
    old.set("/createExternalLoadBalancer", conversion::external_flag(v1));
    FromV1.copy(ONLY_PORT, v1.at("/spec/ports/0"), old);
    for port in old.items_mut("/ports") {
        FromV1.rename(&[("/containerPort", "/targetPort")], port);
    }
}

fn endpoints_to_v1(old: &Value, v1: &mut Value) {
    if !old.items("/subsets").is_empty() {
        return;
    }
    let protocol = old["protocol"].as_str().filter(|protocol| !protocol.is_empty()).unwrap_or("TCP");
    for endpoint in old.items("/endpoints") {
        let Some((ip, port)) = endpoint.text("").rsplit_once(':') else { continue };
        let mut address = json!({"ip": ip.trim_matches(['[', ']'])});
        if let Some(target) = old.items("/targetRefs").iter().find(|target| target["endpoint"] == *endpoint) {
            address.copy_from(target, "/targetRef");
        }
        let port = json!({"port": port.parse::<u16>().ok(), "protocol": protocol});
        v1.push("/subsets", json!({"addresses": [address], "ports": [port]}));
    }
}

/// Beside `subsets`, the oldest fields list the addresses of one port.
fn endpoints_from_v1(v1: &Value, old: &mut Value) {
    let first = v1.at("/subsets/0/ports/0");
    old.set("/protocol", first["protocol"].clone());
    for subset in v1.items("/subsets") {
        let Some(port) = subset.items("/ports").iter().find(|port| port["name"] == first["name"]) else { continue };
        for address in subset.items("/addresses") {
            let endpoint = match address.text("/ip") {
                ip if ip.contains(':') => format!("[{ip}]:{}", port["port"]),
                ip => format!("{ip}:{}", port["port"]),
            };
            if !address["targetRef"].is_null() {
                old.push("/targetRefs", json!({"endpoint": endpoint, "targetRef": address["targetRef"]}));
            }
            old.push("/endpoints", endpoint.into());
        }
    }
}
