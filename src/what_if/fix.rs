//! The writes that are added to a run.

use serde_json::Value;

use super::manifest::{encode_placeholders, manifest_of};
use super::survey::Survey;
use crate::analysis::some_of;
use crate::api::{DeleteOptions, Propagation, Write};
use crate::engine::{Engine, Observer};
use crate::error::{Error, Result};
use crate::kinds;
use crate::object::tree::{LAST_APPLIED, Tree, annotation};
use crate::object::{Cluster, Key, Kind, Object, Patch, Time};
use crate::store::Store;
use crate::store::redact::Redactor;
use crate::trace::Fact;

/// Who the fix's writes are told to be by.
pub(super) const WRITER: &str = "the fix";

pub(crate) struct Fix {
    pub time: Time,
    pub applied: Vec<Object>,
    pub deleted: Vec<Key>,
}

impl Fix {
    pub(super) fn keys(&self) -> impl Iterator<Item = &Key> {
        self.applied.iter().map(Object::key).chain(&self.deleted)
    }

    /// Applies as kubectl does. But an object that was taken from a cluster is complete, and replaces what is there.
    pub(super) fn make<O: Observer>(&self, engine: &mut Engine<O>) -> Result<()> {
        let refused = |key: &Key, why| Error::new(format!("the cluster would have refused the fix of {key}")).note(why);
        for object in &self.applied {
            let (key, manifest) = (object.key(), manifest_of(object));
            let write = match engine.store().get(key) {
                None => Write::create(key, manifest),
                Some(stored) => {
                    let last_applied = || stored.tree().text(&annotation(LAST_APPLIED)).parse().unwrap_or_default();
                    let previous = if object.meta().uid.is_empty() { last_applied() } else { manifest_of(stored) };
                    Write::patch(key, Patch::three_way(key.kind(), &previous, &manifest))
                }
            };
            engine.write_as(WRITER, &write).map_err(|why| refused(key, why))?;
        }
        engine.settle()?;
        let options = DeleteOptions { propagation: Some(Propagation::Background), ..DeleteOptions::default() };
        for key in &self.deleted {
            engine.write_as(WRITER, &Write::delete_with(key, options.clone())).map_err(|why| refused(key, why))?;
        }
        engine.settle()
    }
}

/// The object that `manifest` stands for. If it names no namespace it goes to `namespace`, or else to where the
/// trace has one of its name. A Secret's values get the placeholders that they would have had in the trace.
pub(super) fn place(
    mut manifest: Value,
    namespace: Option<&str>,
    cluster: Cluster,
    (survey, store): (&Survey, &Store),
    redactor: Option<&Redactor>,
) -> Result<Object> {
    let [version, kind, name] = ["/apiVersion", "/kind", "/metadata/name"].map(|path| manifest.text(path));
    if [version, kind, name].contains(&"") {
        return Err(Error::new("a manifest needs `apiVersion`, `kind` and `metadata.name`"));
    }
    let (kind, own) = (Kind::of(version, kind), Some(manifest.text("/metadata/namespace")).filter(|it| !it.is_empty()));
    if let Some(meant) = kind.likely_meant() {
        return Err(Error::new(format!("{version} has no kind `{kind}`")).help(format!("did you mean `{meant}`?")));
    }
    let namesakes: Vec<&Key> = survey.members.keys().filter(|key| (key.kind(), key.name()) == (kind, name)).collect();
    let namespace = match (own.or(namespace), &namesakes[..]) {
        _ if !store.is_namespaced(cluster, kind) => None,
        (Some(given), _) => Some(given),
        (None, []) => Some("default"),
        (None, [only]) => Some(only.namespace()),
        (None, _) => {
            let error = Error::new(format!(
                "{kind} {name} names no namespace, and there are several: {}",
                some_of(namesakes, 5)
            ));
            return Err(error.help("choose with -n NAMESPACE"));
        }
    };
    manifest.set("/metadata/namespace", namespace.map(String::from));
    if kind == Kind::SECRET {
        kinds::of(kind).fill_defaults(&mut manifest);
    }
    let mut fact = Fact::Added(Object::from_tree(cluster, &manifest)?);
    redactor.map_or(Ok(()), |redactor| redactor.redact(&mut fact))?;
    let mut tree = fact.object().map(Object::tree).unwrap_or_default();
    if kind == Kind::SECRET {
        encode_placeholders(&mut tree);
    }
    Object::from_tree(cluster, &tree)
}
