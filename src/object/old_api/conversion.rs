//! Steps that the conversions of all old versions share.

use serde_json::{Value, json};

use crate::object::tree::Tree;

/// Pairs of an old name or path and its `v1` form.
pub(super) type Table = [(&'static str, &'static str)];

#[derive(Clone, Copy)]
pub(super) enum Direction {
    ToV1,
    FromV1,
}

impl Direction {
    fn pairs(self, table: &Table) -> impl Iterator<Item = (&'static str, &'static str)> {
        table.iter().map(move |&(old, v1)| match self {
            Self::ToV1 => (old, v1),
            Self::FromV1 => (v1, old),
        })
    }

    /// Copies each field of the table from `source` to its other place in `target`.
    pub fn copy(self, table: &Table, source: &Value, target: &mut Value) {
        for (from, to) in self.pairs(table).filter(|(from, _)| !source.at(from).is_null()) {
            target.set(to, source.at(from).clone());
        }
    }

    /// Moves each field of the table to its other place in `tree`.
    pub fn rename(self, table: &Table, tree: &mut Value) {
        for (from, to) in self.pairs(table) {
            let value = tree.remove(from);
            if !value.is_null() {
                tree.set(to, value);
            }
        }
    }

    /// Replaces the word at `path` by its counterpart, if the table has one.
    pub fn translate(self, words: &Table, tree: &mut Value, path: &str) {
        if let Some((_, word)) = self.pairs(words).find(|(from, _)| tree.at(path) == from) {
            tree.set(path, word);
        }
    }

    /// Endpoints spelt an address's `ip` as `IP`.
    pub fn respell_addresses(self, endpoints: &mut Value) {
        for address in endpoints.items_mut("/subsets").iter_mut().flat_map(|subset| subset.items_mut("/addresses")) {
            self.rename(&[("/IP", "/ip")], address);
        }
    }
}

pub(super) const RESTART_POLICIES: &Table = &[("always", "Always"), ("onFailure", "OnFailure"), ("never", "Never")];

/// Turns `{"always": {}}` into `Always`.
pub(super) fn restart_policy_to_v1(pod_spec: &mut Value) {
    let policy = pod_spec.at("/restartPolicy");
    if let Some((_, word)) = RESTART_POLICIES.iter().find(|(key, _)| !policy[*key].is_null()) {
        pod_spec.set("/restartPolicy", *word);
    }
}

/// A given type wins over the older flag.
pub(super) fn default_service_type(v1: &mut Value, external: &Value) {
    v1.set_default("/spec/type", if external == true { "LoadBalancer" } else { "ClusterIP" });
}

pub(super) fn external_flag(v1: &Value) -> Value {
    if v1.at("/spec/type") == "LoadBalancer" { json!(true) } else { Value::Null }
}

/// A controller's empty selector or labels meant those of its template.
pub(super) fn default_from_template(controller: &mut Value) {
    let labels = controller.at("/spec/template/metadata/labels").clone();
    for path in ["/spec/selector", "/metadata/labels"] {
        if !labels.is_null() && controller.at(path).as_object().is_none_or(serde_json::Map::is_empty) {
            controller.set(path, labels.clone());
        }
    }
}
