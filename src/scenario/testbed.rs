//! What a scenario runs on: a simulation, or a real cluster.

use std::time::Duration;

use serde_json::Value;

use super::Simulation;
use crate::api::{Refusal, Write};
use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Map, Patch, Time};
use crate::store::{Home, Store};
use crate::trace::Event;

/// The defaults are those of a simulation, which sees everything and never lags.
pub(crate) trait Testbed {
    fn home(&self) -> Home<'_>;

    fn now(&self) -> Time;

    /// The fold of [`Testbed::events`].
    fn store(&self) -> &Store;

    /// Everything that has happened to the kinds that are followed.
    fn events(&self) -> &[Event];

    /// The last manifest of each object, for removing the fields that the next one drops.
    fn applied(&mut self) -> &mut Map<Key, Value>;

    /// Makes the writes up to the first that is refused.
    fn send(&mut self, writes: &[Write]) -> Result<Option<Refusal>>;

    fn wait(&mut self, duration: Duration) -> Result<()>;

    /// Brings a kind, spelt as for kubectl, into the store and keeps it there.
    fn follow(&mut self, _kind: &str, _namespace: Option<&str>) -> Result<()> {
        Ok(())
    }

    /// Lets the controllers finish what a step set off.
    fn end_step(&mut self) -> Result<()> {
        Ok(())
    }

    /// Waits for the store to change. False if it is not worth waiting any longer in this step.
    fn await_change(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn simulation(&mut self) -> Option<&mut Simulation> {
        None
    }

    /// Where `manifest` would be applied.
    fn key_of(&self, manifest: &Value) -> Result<Key> {
        let [version, kind, namespace, name] =
            ["/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"].map(|path| manifest.text(path));
        if [version, kind, name].contains(&"") {
            return Err(Error::new("a manifest needs `apiVersion`, `kind` and `metadata.name`"));
        }
        let (kind, home) = (Kind::of(version, kind), self.home());
        if let Some(meant) = kind.likely_meant() {
            let error = Error::new(format!("{version} has no kind `{}`", kind.name()));
            return Err(error.help(format!("did you mean `{}`?", meant.name())));
        }
        let namespace = Some(namespace).filter(|name| !name.is_empty()).unwrap_or(home.namespace);
        let namespace = if self.store().is_namespaced(home.cluster, kind) { namespace } else { "" };
        Ok(Key::new(home.cluster, kind, namespace, name))
    }

    /// Creates or updates an object as `kubectl apply` does.
    fn try_apply(&mut self, manifest: Value) -> Result<Option<Refusal>> {
        let kind = self.key_of(&manifest)?.kind();
        // Following a custom kind is what tells whether it has namespaces.
        self.follow(
            &kind.qualify(kind.name()),
            Some(manifest.text("/metadata/namespace")).filter(|it| !it.is_empty()),
        )?;
        let key = self.key_of(&manifest)?;

        let write = if self.store().get(&key).is_none() {
            Write::create(&key, manifest.clone())
        } else {
            let previous = self.applied().get(&key).unwrap_or(&Value::Null);
            Write::patch(&key, Patch::three_way(kind, previous, &manifest))
        };
        let refusal = self.send(&[write])?;
        if refusal.is_none() {
            self.applied().insert(key, manifest);
        }
        Ok(refusal)
    }
}
