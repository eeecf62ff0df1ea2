//! The defaults that pods and pod templates share.

use serde_json::{Value, json};

use crate::object::tree::Tree;

pub(super) const CONTAINER_LISTS: [&str; 2] = ["/containers", "/initContainers"];

/// Completes the pod template in a workload's `spec`.
pub(in crate::kinds) fn fill_template_defaults(spec: &mut Value) {
    spec.set_default("/template/metadata", json!({}));
    fill_spec_defaults(spec.entry("/template/spec"));
}

pub(super) fn fill_spec_defaults(spec: &mut Value) {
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
        if volume.as_object().is_some_and(|fields| fields.keys().all(|field| field == "name")) {
            volume.set("/emptyDir", json!({}));
        }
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
