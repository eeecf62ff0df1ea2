//! Pods.

mod columns;
mod health;
mod implicit;
mod references;
mod spec;
pub(crate) mod status;
mod validation;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::{
    Admission, Description, FieldErrors, ImplicitField, Reference, Refusal, Row, Rules, Trouble, Written,
};
use crate::object::tree::Tree;
use crate::object::views::{Container, NOT_READY_TAINT, Pod, PodSpec, Taint, Toleration, UNREACHABLE_TAINT};
use crate::object::{Field, Object, Place};
use crate::store::Store;
use columns::pod_status;
pub(crate) use references::references;
pub(super) use spec::fill_template_defaults;
use spec::{CONTAINER_LISTS, fill_spec_defaults};
pub(super) use validation::validate_spec;

/// How long a pod stays on a node that has failed, unless it says otherwise.
const DEFAULT_TOLERATION_SECONDS: i64 = 300;

pub(super) struct Pods;

impl Description for Pods {
    fn rules(&self) -> Rules {
        Rules {
            kept_by_status: &["/metadata/ownerReferences", "/status/qosClass"],
            stays_normalized: true,
            ..Rules::OMIT_EMPTY
        }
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

    /// Adds the default tolerations, and a new pod's status.
    fn admit(&self, _request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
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
            tree.set("/status", json!({"phase": "Pending", "qosClass": quality_of_service(&spec)}));
        }
        Ok(())
    }

    fn validate(&self, Written { object, tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let pod = Place::root(tree);
        validate_spec(pod.get("spec"), [], errors);
        for list in ["spec.containers", "spec.initContainers"] {
            for container in pod.get(list).items() {
                let image = container.get("image");
                if image.text().trim() != image.text() {
                    errors.invalid_at(image, "must not have leading or trailing whitespace");
                }
            }
        }
        object.view::<Pod>().map(drop)
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        validation::validate_update(Place::root(tree).get("spec"), &was["spec"], errors);
    }

    /// What our own kubelet makes of a valid status is valid.
    fn validate_field(&self, stored: &Object, field: &Field, _errors: &mut FieldErrors) -> Option<bool> {
        let status: &status::KubeletStatus = field.content().filter(|_| field.path() == "/status")?;
        Some(status.conditions != *stored.view::<Pod>().ok()?.status.conditions || !field.is_as_in(stored))
    }

    fn validate_status(&self, object: &Object, errors: &mut FieldErrors) -> Result<()> {
        for ip in object.view::<Pod>()?.ips().filter(|ip| ip.parse::<std::net::IpAddr>().is_err()) {
            errors.invalid("status.podIPs", ip, "must be a valid IP address");
        }
        Ok(())
    }

    /// Only a pod that may be running has something to stop.
    fn grace_seconds(&self, stored: &Object, asked: Option<i64>) -> i64 {
        let running = stored.view::<Pod>().ok().filter(|pod| !pod.spec.node_name.is_empty() && !pod.is_finished());
        match running.and_then(|pod| asked.or(pod.spec.termination_grace_period_seconds)).unwrap_or(0) {
            ..0 => 1,
            grace => grace,
        }
    }

    fn selectable_field<'a>(&self, label: &'a str) -> Option<&'a str> {
        let in_spec = ["hostNetwork", "nodeName", "restartPolicy", "schedulerName", "serviceAccountName"];
        match label.split_once('.')? {
            ("spec", field) => in_spec.contains(&field).then_some(label),
            ("status", "nominatedNodeName" | "phase" | "podIP") => Some(label),
            _ => None,
        }
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        columns::fill(row.object.typed()?, row);
        Ok(())
    }

    fn troubles(&self, object: &Object, _store: &Store) -> Option<Vec<Trouble>> {
        object.typed().ok().map(health::troubles)
    }

    fn references(&self, object: &Object) -> Vec<Reference> {
        references(object.key(), &object.value_at("/spec").unwrap_or_default())
    }

    fn implicit_fields(&self) -> &'static [ImplicitField] {
        implicit::FIELDS
    }

    /// A pod is its own template.
    fn pod_template(&self) -> &'static str {
        ""
    }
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
