//! What `kubectl apply` makes of a manifest.

use serde_json::Value;

use super::target::Home;
use crate::api::{Reason, Refusal, Write};
use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Map, Patch};
use crate::store::Store;

const OWNERS: &str = "/metadata/ownerReferences";

/// The last manifest of each object, for removing the fields that the next one drops.
#[derive(Clone, Default)]
pub(crate) struct Applied(Map<Key, Value>);

impl Applied {
    /// The write that creates or updates the object at `key`.
    pub fn write(&self, key: &Key, manifest: &Value, store: &Store) -> Write {
        if store.get(key).is_none() {
            return Write::create(key, manifest.clone());
        }
        Write::patch(key, Patch::three_way(key.kind(), self.0.get(key).unwrap_or(&Value::Null), manifest))
    }

    /// Notes that the server took `manifest`.
    pub fn remember(&mut self, key: Key, manifest: Value) {
        self.0.insert(key, manifest);
    }
}

/// Where `manifest` would be applied.
pub(super) fn key_of(manifest: &Value, store: &Store, home: Home<'_>) -> Result<Key> {
    let [version, kind, namespace, name] =
        ["/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"].map(|path| manifest.text(path));
    if [version, kind, name].contains(&"") {
        return Err(Error::new("a manifest needs `apiVersion`, `kind` and `metadata.name`"));
    }
    let kind = Kind::of(version, kind);
    if let Some(meant) = kind.likely_meant() {
        let error = Error::new(format!("{version} has no kind `{}`", kind.name()));
        return Err(error.help(format!("did you mean `{}`?", meant.name())));
    }
    let namespace = Some(namespace).filter(|name| !name.is_empty()).unwrap_or(home.namespace);
    let namespace = if store.is_namespaced(home.cluster, kind) { namespace } else { "" };
    Ok(Key::new(home.cluster, kind, namespace, name))
}

/// The kinds of the owners that `body` names without a uid.
pub(super) fn kinds_of_named_owners(body: &Value) -> Vec<Kind> {
    let named = body.items(OWNERS).iter().filter(|owner| owner.get("uid").is_none());
    named.map(|owner| Kind::of(owner.text("/apiVersion"), owner.text("/kind"))).collect()
}

/// Gives each owner that `body` names without a uid that of the object with this name. `key` is the dependent's.
pub(super) fn fill_in_owner_uids(body: &mut Value, key: &Key, store: &Store) -> Result<(), Refusal> {
    for owner in body.items_mut(OWNERS).iter_mut().filter(|owner| owner.get("uid").is_none()) {
        let kind = Kind::of(owner.text("/apiVersion"), owner.text("/kind"));
        let namespace = if store.is_namespaced(key.cluster(), kind) { key.namespace() } else { "" };
        let named = Key::new(key.cluster(), kind, namespace, owner.text("/name"));
        let Some(found) = store.get(&named) else {
            let why = format!("metadata.ownerReferences.uid: Required value: there is no {named} to take it from");
            return Err(Refusal::new(Reason::Invalid, why));
        };
        owner.set("/uid", found.meta().uid.as_str());
    }
    Ok(())
}
