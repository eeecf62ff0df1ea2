//! What a container is given when it starts: its part of the pod's spec, and its configuration.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::kinds::{Reference, Usage, pod_references};
use crate::object::tree::Tree;
use crate::object::views::{Pod, TEMPLATE_HASH_LABEL};
use crate::object::{Key, Kind, Map, Object, Time};
use crate::store::Change;

/// Values by names such as `image`, `env.PORT`, `env.configmap/settings/MODE` and `volumes.secret/tls/cert`.
pub(crate) type Inputs = BTreeMap<String, Value>;

/// The fields of a container that change nothing about what it does, or that [`Inputs`] has in another form.
const LEFT_OUT: [&str; 7] = [
    "name",
    "env",
    "volumeMounts",
    "imagePullPolicy",
    "resizePolicy",
    "terminationMessagePath",
    "terminationMessagePolicy",
];

/// The fields of a pod that each of its containers feels.
const OF_THE_POD: [&str; 7] = [
    "dnsConfig",
    "dnsPolicy",
    "hostNetwork",
    "imagePullSecrets",
    "runtimeClassName",
    "securityContext",
    "serviceAccountName",
];

/// Every version that each ConfigMap and Secret has had. A container reads its environment once, when it starts.
#[derive(Clone, Default)]
pub(crate) struct Configuration(Map<Key, Vec<(Time, Option<Object>)>>);

impl Configuration {
    /// Returns whether `change` is one of configuration.
    pub fn see(&mut self, change: &Change, now: Time) -> bool {
        let is_configuration = matches!(change.key().kind(), Kind::CONFIG_MAP | Kind::SECRET);
        if is_configuration {
            let versions = self.0.entry(change.key().clone()).or_default();
            let same_data =
                |was: &Object, is: &Object| ["/data", "/binaryData"].iter().all(|it| !was.differs_at(is, it));
            match versions.last() {
                Some((_, Some(was))) if change.after().is_some_and(|is| same_data(was, is)) => {}
                // What a trace first lists has been there for longer.
                None => {
                    versions.push((change.object().meta().created.unwrap_or(now).min(now), change.after().cloned()))
                }
                _ => versions.push((now, change.after().cloned())),
            }
        }
        is_configuration
    }

    /// The inputs of `container`, with its environment as it was at `started` and its files as at `files_read`.
    pub fn inputs(&self, pod: &Object, container: &str, started: Time, files_read: Time) -> Inputs {
        let spec = pod.value_at("/spec").unwrap_or_default();
        let mut all = spec.items("/initContainers").iter().chain(spec.items("/containers"));
        let Some(own) = all.find(|own| own["name"] == container) else { return Inputs::new() };
        let fields = own.as_object().into_iter().flatten().filter(|(name, _)| !LEFT_OUT.contains(&name.as_str()));
        let mut inputs: Inputs = fields.map(|(name, value)| (name.clone(), value.clone())).collect();
        inputs.extend(OF_THE_POD.map(|name| (format!("pod.{name}"), spec[name].clone())));
        for variable in own.items("/env") {
            let value = variable.get("value").unwrap_or(&variable["valueFrom"]);
            inputs.insert(format!("env.{}", variable.text("/name")), value.clone());
        }
        // The token's volume has a random name, and the claims of a StatefulSet differ from pod to pod.
        let is_own = |volume: &&Value| !volume.text("/name").starts_with("kube-api-access-");
        for mount in own.items("/volumeMounts").iter().filter(is_own) {
            inputs.insert(format!("mounts.{}", mount.text("/mountPath")), mount.clone());
        }
        for volume in spec.items("/volumes").iter().filter(is_own).filter(|it| it["persistentVolumeClaim"].is_null()) {
            inputs.insert(format!("volumes.{}", volume.text("/name")), volume.clone());
        }
        let index = pod.annotations().ok().and_then(|all| all.get("batch.kubernetes.io/job-completion-index"));
        inputs.insert("completionIndex".into(), index.into());
        let used =
            json!({"containers": [own], "volumes": spec["volumes"], "imagePullSecrets": spec["imagePullSecrets"]});
        for reference in pod_references(pod.key(), &used) {
            self.read(&reference, if reference.usage == Usage::Volume { files_read } else { started }, &mut inputs);
        }
        inputs.retain(|_, value| !value.is_null() && value.as_object().is_none_or(|map| !map.is_empty()));
        inputs
    }

    fn read(&self, reference: &Reference, time: Time, inputs: &mut Inputs) {
        let Some(versions) = self.0.get(&reference.target) else { return };
        // A container may be older than the first version that is known.
        let version = versions.iter().rfind(|(written, _)| *written <= time).or(versions.first());
        let Some(object) = version.and_then(|(_, object)| object.as_ref()) else { return };
        let through = match reference.usage {
            Usage::Volume => "volumes",
            Usage::ImagePull => "pod.imagePullSecrets",
            _ => "env",
        };
        let name = format!("{through}.{}/{}", object.kind().name().to_lowercase(), object.name());
        for map in ["/data", "/binaryData"].map(|path| object.value_at(path).unwrap_or_default()) {
            let entries = map.as_object().into_iter().flatten();
            for (key, value) in entries.filter(|(key, _)| reference.part.as_ref().is_none_or(|part| part == *key)) {
                let plain = (object.kind() == Kind::SECRET).then(|| STANDARD.decode(value.text("")).ok()).flatten();
                let value = plain.map_or_else(|| value.clone(), |bytes| String::from_utf8_lossy(&bytes).into());
                inputs.insert(format!("{name}/{key}"), value);
            }
        }
        inputs.insert(name, true.into());
    }

    /// When the files that `pod` mounts were changed.
    pub fn file_changes(&self, pod: &Object) -> Vec<Time> {
        let volumes = json!({"volumes": pod.value_at("/spec/volumes")});
        let versions = pod_references(pod.key(), &volumes).into_iter().filter_map(|it| self.0.get(&it.target));
        versions.flat_map(|versions| versions.iter().skip(1).map(|(time, _)| *time)).collect()
    }
}

/// The latest moment at which a container that runs can have started. Its status has only whole seconds.
pub(crate) fn running_since(pod: &Pod, container: &str) -> Option<Time> {
    let mut statuses = pod.status.init_container_statuses.iter().chain(&pod.status.container_statuses);
    Some(end_of_second(statuses.find(|status| status.name == container)?.state.running.as_ref()?.started_at?))
}

pub(crate) fn end_of_second(time: Time) -> Time {
    time + Duration::from_millis(999)
}

/// The object whose template `pod` is made from, as the names of a ReplicaSet and of a CronJob's Job tell.
pub(crate) fn workload_of(pod: &Object) -> Key {
    let key = pod.key();
    let Some(owner) = pod.meta().controller().filter(|it| it.kind != "Node").map(|it| it.key(key)) else {
        return key.clone();
    };
    match (owner.name().rsplit_once('-'), owner.kind()) {
        (Some((name, hash)), Kind::REPLICA_SET) if pod.labels().get(TEMPLATE_HASH_LABEL) == Some(hash) => {
            key.sibling(Kind::DEPLOYMENT, name)
        }
        (Some((name, minute)), Kind::JOB) if minute.len() == 8 && minute.parse::<u32>().is_ok() => {
            key.sibling(Kind::CRON_JOB, name)
        }
        _ => owner,
    }
}
