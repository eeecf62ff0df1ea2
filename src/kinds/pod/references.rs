//! The objects that a pod's spec names.

use serde_json::Value;

use super::spec::CONTAINER_LISTS;
use crate::kinds::{Reference, Usage};
use crate::object::tree::Tree;
use crate::object::views::{DEFAULT_ACCOUNT, TOKEN_VOLUME_PREFIX};
use crate::object::{Key, Kind};

/// The references of `spec`, which is that of the pod or workload `user`.
pub(crate) fn references(user: &Key, spec: &Value) -> Vec<Reference> {
    let mut found = Vec::new();
    // A source names a whole object, one `key`, or a list of `items`.
    let mut add = |kind, source: &Value, name: &str, usage| {
        let Some(whole) = Reference::to(user, kind, source.text(name), usage) else { return };
        let whole = Reference { is_optional: source["optional"] == true, ..whole };
        let keys = source.items("/items").iter().chain([source]).filter_map(|item| item["key"].as_str());
        let parts: Vec<_> = keys.map(|key| Reference { part: Some(key.into()), ..whole.clone() }).collect();
        found.extend(if parts.is_empty() { vec![whole] } else { parts });
    };
    for container in CONTAINER_LISTS.iter().flat_map(|list| spec.items(list)) {
        for source in container.items("/envFrom") {
            add(Kind::CONFIG_MAP, &source["configMapRef"], "/name", Usage::Environment);
            add(Kind::SECRET, &source["secretRef"], "/name", Usage::Environment);
        }
        for variable in container.items("/env") {
            add(Kind::CONFIG_MAP, variable.at("/valueFrom/configMapKeyRef"), "/name", Usage::Environment);
            add(Kind::SECRET, variable.at("/valueFrom/secretKeyRef"), "/name", Usage::Environment);
        }
    }
    // Every pod gets the volume with its token and the cluster's certificate.
    for volume in spec.items("/volumes").iter().filter(|it| !it.text("/name").starts_with(TOKEN_VOLUME_PREFIX)) {
        add(Kind::SECRET, &volume["secret"], "/secretName", Usage::Volume);
        add(Kind::PERSISTENT_VOLUME_CLAIM, &volume["persistentVolumeClaim"], "/claimName", Usage::Volume);
        for source in volume.items("/projected/sources").iter().chain([volume]) {
            add(Kind::CONFIG_MAP, &source["configMap"], "/name", Usage::Volume);
            add(Kind::SECRET, &source["secret"], "/name", Usage::Volume);
        }
    }
    spec.items("/imagePullSecrets").iter().for_each(|secret| add(Kind::SECRET, secret, "/name", Usage::ImagePull));
    let account = spec["serviceAccountName"].as_str().unwrap_or(DEFAULT_ACCOUNT);
    found.extend(Reference::to(user, Kind::SERVICE_ACCOUNT, account, Usage::Admission));
    found.extend(Reference::to(user, Kind::PRIORITY_CLASS, spec.text("/priorityClassName"), Usage::Admission));
    found.extend(Reference::to(user, Kind::RUNTIME_CLASS, spec.text("/runtimeClassName"), Usage::Admission));
    found
}
