//! Gives a new pod its ServiceAccount, that account's token, and its pull secrets.

use serde_json::{Value, json};

use super::Plugin;
use crate::api::{Refusal, Request, SeededRandom};
use crate::object::tree::{Tree, annotation};
use crate::object::views::{DEFAULT_ACCOUNT, ROOT_CA, TOKEN_VOLUME_PREFIX};
use crate::object::{Kind, Object};

const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub(super) struct ServiceAccounts;

impl Plugin for ServiceAccounts {
    fn mutate(&self, request: &Request<'_>, pod: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        let is_mirror = || !pod.at(&annotation("kubernetes.io/config.mirror")).is_null();
        if request.key.kind() != Kind::POD || was.is_some() || is_mirror() {
            return Ok(());
        }
        let spec = pod.entry("/spec");
        spec.set_default("/serviceAccountName", DEFAULT_ACCOUNT);
        spec.set("/serviceAccount", spec["serviceAccountName"].clone());
        let key = request.key.sibling(Kind::SERVICE_ACCOUNT, spec.text("/serviceAccountName"));
        // A real cluster lacks the default account only for a moment, and a run without controllers would for good.
        if key.name() != DEFAULT_ACCOUNT && request.is_absent(&key) {
            let (namespace, name) = (key.namespace(), key.name());
            let why = format!("error looking up service account {namespace}/{name}: serviceaccount {name:?} not found");
            return Err(Refusal::forbidden(request.key, why));
        }

        let of_account = |path| request.known(&key).and_then(|account: &Object| account.value_at(path));
        let automount = spec["automountServiceAccountToken"].as_bool();
        if automount.or_else(|| of_account("/automountServiceAccountToken")?.as_bool()).unwrap_or(true) {
            // The pods of an account share the ending, so that those of one template stay equal.
            let ending = SeededRandom::new(request.seed, "token volume", &key, 0).name(5);
            mount_token(spec, format!("{TOKEN_VOLUME_PREFIX}{ending}"));
        }
        if spec.items("/imagePullSecrets").is_empty() {
            spec.set("/imagePullSecrets", of_account("/imagePullSecrets").filter(|list| !list.items("").is_empty()));
        }
        Ok(())
    }
}

/// Mounts the token in each container that has nothing at its path. A pod that was copied from another has the volume.
fn mount_token(spec: &mut Value, new_name: String) {
    let mut names = spec.items("/volumes").iter().map(|volume| volume.text("/name"));
    let present = names.find(|name| name.starts_with(TOKEN_VOLUME_PREFIX)).map(String::from);
    let (name, mut is_used) = (present.as_ref().unwrap_or(&new_name), false);
    for list in ["/initContainers", "/containers"] {
        for container in spec.items_mut(list) {
            if !container.items("/volumeMounts").iter().any(|mount| mount["mountPath"] == TOKEN_PATH) {
                container.push("/volumeMounts", json!({"name": name, "readOnly": true, "mountPath": TOKEN_PATH}));
                is_used = true;
            }
        }
    }
    if is_used && present.is_none() {
        let namespace =
            json!({"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}});
        let sources = json!([
            {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
            {"configMap": {"name": ROOT_CA, "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
            {"downwardAPI": {"items": [namespace]}},
        ]);
        spec.push("/volumes", json!({"name": name, "projected": {"defaultMode": 0o644, "sources": sources}}));
    }
}
