//! What makes a pod the member with one ordinal: its name, labels and host name.

use serde_json::{Value, json};

use super::{Members, Version};
use crate::api::Write;
use crate::engine::View;
use crate::object::tree::Tree;
use crate::object::views::{PODS, Pod, REVISION_LABEL, STATEFUL_SETS};
use crate::object::{Key, Typed};
use crate::reconcilers::pods::template::pod_from;

const NAME_LABEL: &str = "statefulset.kubernetes.io/pod-name";
const INDEX_LABEL: &str = "apps.kubernetes.io/pod-index";

/// Splits `db-2` into `db` and 2.
pub(super) fn split_ordinal(name: &str) -> Option<(&str, usize)> {
    let (stem, digits) = name.rsplit_once('-')?;
    Some((stem, digits.parse::<i32>().ok()?.try_into().ok()?))
}

/// The ordinal of the pod called `pod` in the set called `set`.
pub(super) fn ordinal_in(set: &str, pod: &str) -> Option<usize> {
    split_ordinal(pod).filter(|(stem, _)| *stem == set).map(|(_, ordinal)| ordinal)
}

/// The set that would have a pod of this name.
pub(super) fn set_named_in(pod: &Key, view: &View<'_>) -> Option<Key> {
    let (stem, _) = split_ordinal(pod.name())?;
    Some(pod.sibling(STATEFUL_SETS, stem)).filter(|set| view.peek(set).is_some())
}

impl Members<'_> {
    pub(super) fn pod_key(&self, ordinal: usize) -> Key {
        self.set.key().sibling(PODS, &format!("{}-{ordinal}", self.set.name()))
    }

    pub(super) fn create_pod(&self, ordinal: usize, version: Version<'_>) -> Write {
        let key = self.pod_key(ordinal);
        let mut pod = pod_from(version.template, self.set.object());
        pod.set("/metadata/generateName", format!("{}-", self.set.name()));
        pod.set(&format!("/metadata/labels/{REVISION_LABEL}"), version.name);
        for (path, value) in identity_labels(key.name(), ordinal) {
            pod.set(&path, value);
        }
        pod.set("/spec/hostname", key.name());
        pod.set("/spec/subdomain", Some(self.set.spec.service_name.as_str()).filter(|name| !name.is_empty()));
        pod.set("/spec/volumes", self.volumes(ordinal, version.template));
        Write::create(&key, pod)
    }
}

/// Puts back the label by which a Service picks this one pod.
pub(super) fn restore_labels(pod: Typed<'_, Pod>, ordinal: usize) -> Option<Write> {
    (pod.labels().get(NAME_LABEL) != Some(pod.name()))
        .then(|| Write::edit(pod.object(), identity_labels(pod.name(), ordinal)))
}

fn identity_labels(name: &str, ordinal: usize) -> [(String, Value); 2] {
    [(NAME_LABEL, json!(name)), (INDEX_LABEL, json!(ordinal.to_string()))]
        .map(|(label, value)| (format!("/metadata/labels/{}", label.replace('/', "~1")), value))
}
