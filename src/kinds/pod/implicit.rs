//! The fields that admission and kubelets add to every pod.

use serde_json::Value;

use super::spec::CONTAINER_LISTS;
use crate::kinds::{ImplicitField, remove_items};
use crate::object::tree::Tree;
use crate::object::views::TOKEN_VOLUME_PREFIX;

pub(super) const FIELDS: &[ImplicitField] = &[ImplicitField { name: "kube-api-access", remove: remove_token_volume }];

fn remove_token_volume(pod: &mut Value) {
    let is_token = |item: &Value| item.text("/name").starts_with(TOKEN_VOLUME_PREFIX);
    let spec = pod.entry("/spec");
    remove_items(spec, "/volumes", is_token);
    for list in CONTAINER_LISTS {
        spec.items_mut(list).iter_mut().for_each(|container| remove_items(container, "/volumeMounts", is_token));
    }
}
