//! An object's dependence on another one, which it names.

use serde_json::Value;

use super::health::{Sign, Trouble};
use crate::kinds::{self, service};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object, Text};
use crate::store::Store;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    pub target: Key,
    pub usage: Usage,
    /// The one key of a ConfigMap or Secret, or the one port of a Service, that is needed.
    pub part: Option<Text>,
    pub is_optional: bool,
}

/// What a [`Reference`] is needed for, which says how its user fails without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Environment,
    Volume,
    ImagePull,
    /// The API server refuses a pod without it.
    Admission,
    /// A claim's class or volume.
    Storage,
    Backend,
}

impl Reference {
    /// A reference of `user` to the object that `name` names, if it names any.
    pub(in crate::kinds) fn to(user: &Key, kind: Kind, name: &str, usage: Usage) -> Option<Self> {
        (!name.is_empty()).then(|| Self { target: user.sibling(kind, name), usage, part: None, is_optional: false })
    }

    /// A reference to a Service's `port`, which is a number, a name or null. An empty `namespace` is the user's own.
    pub(in crate::kinds) fn backend(user: &Key, namespace: &str, name: &str, port: &Value) -> Option<Self> {
        let namespace = if namespace.is_empty() { user.namespace() } else { namespace };
        let part = (!port.is_null()).then(|| port.as_str().map_or_else(|| port.to_string().into(), Text::from));
        let target = Key::new(user.cluster(), Kind::SERVICE, namespace, name);
        (!name.is_empty()).then_some(Self { target, usage: Usage::Backend, part, is_optional: false })
    }

    /// Whether `target` has the part that is needed.
    pub fn is_met_by(&self, target: &Object) -> bool {
        let Some(part) = &self.part else { return true };
        let tree = target.tree();
        if self.usage != Usage::Backend {
            return ["data", "binaryData"].iter().any(|map| !tree[map][part.as_str()].is_null());
        }
        let is_it =
            |port: &Value| port.text("/name") == part || port["port"].as_i64().is_some_and(|it| part.parse() == Ok(it));
        tree.text("/spec/type") == "ExternalName" || tree.items("/spec/ports").iter().any(is_it)
    }
}

/// The trouble of an Ingress, route or webhook whose requests have nowhere to go.
pub fn missing_backend(front: &Object, store: &Store) -> Vec<Trouble> {
    let fault = |backend: Reference| {
        let name = backend.target.path();
        let fault = match store.get(&backend.target) {
            _ if !store.knows(&backend.target) => return None,
            None => "does not exist".into(),
            Some(found) if !backend.is_met_by(found) => format!("has no port {}", backend.part?),
            Some(found) => service::serves_nothing(found, store).then(|| "has no ready endpoint".into())?,
        };
        Some(Trouble {
            message: name.as_str().into(),
            ..Sign::NoBackend.told(format!("has no backend: Service {name} {fault}"))
        })
    };
    kinds::of(front.kind()).references(front).into_iter().find_map(fault).into_iter().collect()
}
