//! What `kubectl apply` makes of a manifest.

use serde_json::Value;

use crate::api::Write;
use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Map, Patch};
use crate::store::{Home, Store};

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
