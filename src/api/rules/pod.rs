//! Pods, and the pod templates of workloads.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Rules;
use crate::api::validation::{NameFormat, Problems};
use crate::api::{Refusal, Request};
use crate::error::Result;
use crate::object::tree::Tree;
use crate::object::views::{Container, NOT_READY_TAINT, Pod, PodSpec, Protocol, Taint, Toleration, UNREACHABLE_TAINT};
use crate::object::{Object, Set};

const CONTAINER_LISTS: [&str; 2] = ["/containers", "/initContainers"];

/// How long a pod stays on a node that has failed, unless it says otherwise.
const DEFAULT_TOLERATION_SECONDS: i64 = 300;

pub(super) struct Pods;

impl Rules for Pods {
    fn kept_by_status(&self) -> &'static [&'static str] {
        &["/metadata/ownerReferences", "/status/qosClass"]
    }

    fn stays_normal(&self) -> bool {
        true
    }

    fn counts_generations(&self) -> bool {
        true
    }

    fn fill_defaults(&self, tree: &mut Value) {
        let spec = tree.entry("/spec");
        fill_spec_defaults(spec);
        spec.set_default("/enableServiceLinks", true);
        for list in CONTAINER_LISTS {
            for resources in spec.items_mut(list).iter_mut().map(|container| container.entry("/resources")) {
                for (name, limit) in resources["limits"].as_object().cloned().unwrap_or_default() {
                    resources.set_default(&format!("/requests/{}", name.replace('/', "~1")), limit);
                }
            }
        }
    }

    fn fill_status_defaults(&self, tree: &mut Value) {
        let status = tree.entry("/status");
        // `podIP` is the first of `podIPs`, and wins if they disagree.
        status.set_default("/podIP", status.at("/podIPs/0/ip").clone());
        if status.at("/podIP") != status.at("/podIPs/0/ip") {
            status.set("/podIPs", json!([{"ip": status["podIP"]}]));
        }
        for condition in status.items_mut("/conditions") {
            condition.entry("/lastProbeTime");
            condition.entry("/lastTransitionTime");
        }
    }

    /// The default admission plugins, but for the volume that holds a service account's token.
    fn prepare(&self, _request: &Request<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        let spec: PodSpec = PodSpec::deserialize(&tree["spec"]).map_err(Refusal::bad_request)?;
        for key in [NOT_READY_TAINT, UNREACHABLE_TAINT] {
            let is_about = |toleration: &Toleration| {
                toleration.tolerates(&Taint { value: toleration.value.clone(), ..Taint::new(key, "NoExecute") })
            };
            if !spec.tolerations.iter().any(is_about) {
                let toleration = json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": DEFAULT_TOLERATION_SECONDS});
                tree.push("/spec/tolerations", toleration);
            }
        }
        if was.is_none() {
            tree.set_default("/spec/serviceAccountName", "default");
            tree.set("/spec/serviceAccount", tree.at("/spec/serviceAccountName").clone());
            tree.set_default("/spec/priority", 0);
            tree.set_default("/spec/preemptionPolicy", "PreemptLowerPriority");
            tree.set("/status", json!({"phase": "Pending", "qosClass": quality_of_service(&spec)}));
        }
        Ok(())
    }

    fn check(&self, _request: &Request<'_>, object: &Object, tree: &Value, problems: &mut Problems) -> Result<()> {
        check_spec("spec", &object.view::<Pod>()?.spec, problems);
        problems.one_of("spec.restartPolicy", tree.text("/spec/restartPolicy"), &["Always", "OnFailure", "Never"]);
        Ok(())
    }

    fn check_update(&self, tree: &Value, was: &Value, problems: &mut Problems) {
        let fixed_part = |pod: &Value| {
            let mut spec = pod["spec"].clone();
            for path in ["/activeDeadlineSeconds", "/tolerations", "/schedulingGates"] {
                spec.remove(path);
            }
            for list in CONTAINER_LISTS {
                spec.items_mut(list).iter_mut().for_each(|container| drop(container.remove("/image")));
            }
            spec
        };
        if fixed_part(tree) != fixed_part(was) {
            let why = "pod updates may not change fields other than images, activeDeadlineSeconds and tolerations";
            problems.forbidden("spec", why);
        }
        let same_but_for_time =
            |a: &Value, b: &Value| ["key", "operator", "value", "effect"].iter().all(|part| a[part] == b[part]);
        let is_kept = |old: &Value| tree.items("/spec/tolerations").iter().any(|new| same_but_for_time(old, new));
        if !was.items("/spec/tolerations").iter().all(is_kept) {
            problems
                .forbidden("spec.tolerations", "existing toleration can not be modified except its tolerationSeconds");
        }
    }

    fn check_status(&self, object: &Object, problems: &mut Problems) -> Result<()> {
        for ip in object.view::<Pod>()?.ips().filter(|ip| ip.parse::<std::net::IpAddr>().is_err()) {
            problems.invalid("status.podIPs", ip, "must be a valid IP address");
        }
        Ok(())
    }
}

/// The defaults that a pod and a pod template share.
fn fill_spec_defaults(spec: &mut Value) {
    spec.set_default("/dnsPolicy", "ClusterFirst");
    spec.set_default("/restartPolicy", "Always");
    spec.set_default("/schedulerName", "default-scheduler");
    spec.set_default("/securityContext", json!({}));
    spec.set_default("/terminationGracePeriodSeconds", 30);
    spec.set_default("/serviceAccountName", spec["serviceAccount"].clone());
    spec.set("/serviceAccount", spec["serviceAccountName"].clone());
    for list in CONTAINER_LISTS {
        spec.items_mut(list).iter_mut().for_each(fill_container_defaults);
    }
    for volume in spec.items_mut("/volumes") {
        for source in ["configMap", "secret", "projected", "downwardAPI"] {
            volume.get_mut(source).into_iter().for_each(|source| source.set_default("/defaultMode", 0o644));
        }
    }
}

fn fill_container_defaults(container: &mut Value) {
    let image = container.text("/image");
    let last_part = image.rsplit('/').next().unwrap_or(image);
    let is_latest =
        last_part.split('@').next().is_some_and(|name| name.ends_with(":latest")) || !last_part.contains(':');
    container.set_default("/imagePullPolicy", if is_latest { "Always" } else { "IfNotPresent" });
    container.set_default("/resources", json!({}));
    container.set_default("/terminationMessagePath", "/dev/termination-log");
    container.set_default("/terminationMessagePolicy", "File");
    container.items_mut("/ports").iter_mut().for_each(|port| port.set_default("/protocol", "TCP"));
    for field in
        container.items_mut("/env").iter_mut().filter_map(|variable| variable.pointer_mut("/valueFrom/fieldRef"))
    {
        field.set_default("/apiVersion", "v1");
    }
    for name in ["livenessProbe", "readinessProbe", "startupProbe"] {
        let Some(probe) = container.get_mut(name) else { continue };
        for (field, value) in
            [("/timeoutSeconds", 1), ("/periodSeconds", 10), ("/successThreshold", 1), ("/failureThreshold", 3)]
        {
            probe.set_default(field, value);
        }
        if let Some(request) = probe.get_mut("httpGet") {
            request.set_default("/path", "/");
            request.set_default("/scheme", "HTTP");
        }
    }
}

pub(super) fn check_spec(field: &str, spec: &PodSpec, problems: &mut Problems) {
    if spec.containers.is_empty() {
        problems.required(format_args!("{field}.containers"));
    }
    let mut names = Set::default();
    for (list, containers) in [("containers", &spec.containers), ("initContainers", &spec.init_containers)] {
        for (index, container) in containers.iter().enumerate() {
            let field = format_args!("{field}.{list}[{index}]");
            problems.name(format_args!("{field}.name"), &container.name, NameFormat::Label);
            if !names.insert(&container.name) {
                problems.duplicate(format_args!("{field}.name"), &container.name);
            }
            if container.image.is_empty() {
                problems.required(format_args!("{field}.image"));
            }
            for port in &container.ports {
                problems.port(format_args!("{field}.ports.containerPort"), port.container_port);
                if port.protocol == Protocol::Unsupported {
                    problems.forbidden(format_args!("{field}.ports.protocol"), "must be TCP, UDP or SCTP");
                }
            }
            let resources = &container.resources;
            for (name, request) in &resources.requests {
                if resources.limits.get(name).is_some_and(|limit| request > limit) {
                    problems.invalid(format_args!("{field}.resources.requests"), name, "must not be over its limit");
                }
            }
        }
    }
    for (name, value) in [("hostname", &spec.hostname), ("subdomain", &spec.subdomain)] {
        if !value.is_empty() {
            problems.name(format_args!("{field}.{name}"), value, NameFormat::Label);
        }
    }
    problems.labels(format_args!("{field}.nodeSelector"), &spec.node_selector);
}

fn quality_of_service(spec: &PodSpec) -> &'static str {
    let amounts = |container: &Container| {
        ["cpu", "memory"].map(|name| {
            [&container.resources.requests, &container.resources.limits]
                .map(|amounts| amounts.get(name).map_or(0, |amount| amount.0))
        })
    };
    let mut all = spec.containers.iter().chain(&spec.init_containers).flat_map(amounts);
    if all.clone().all(|pair| pair == [0, 0]) {
        "BestEffort"
    } else if all.all(|[request, limit]| limit > 0 && request == limit) {
        "Guaranteed"
    } else {
        "Burstable"
    }
}

/// Completes the pod template in a workload's `spec`.
pub(super) fn fill_template_defaults(spec: &mut Value) {
    spec.set_default("/template/metadata", json!({}));
    fill_spec_defaults(spec.entry("/template/spec"));
}
