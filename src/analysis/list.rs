//! Objects as one `v1` `List`, as `kubectl get` prints it.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::pretty_json;
use crate::object::Object;
use crate::object::tree::{Tree, annotation};
use crate::object::yaml::to_yaml;
use crate::store::Store;

/// Names the reconciler that made or changed an object in this run.
pub(crate) const DERIVED_ANNOTATION: &str = "kreplay/derived-by";

/// Names an object's cluster, if that has a name.
const CLUSTER_ANNOTATION: &str = "kreplay/cluster";

#[derive(Clone, Copy)]
pub(crate) enum ListFormat {
    Json,
    Yaml,
}

/// Writes one object at a time, so that the list is never in memory.
pub(crate) fn write_list(
    out: &mut dyn Write,
    format: ListFormat,
    store: &Store,
    objects: &[&Object],
    managed_fields: bool,
) -> io::Result<()> {
    let items = objects.iter().map(|object| item(object, store, managed_fields));
    match format {
        ListFormat::Yaml => {
            writeln!(out, "apiVersion: v1\nitems:{}", if objects.is_empty() { " []" } else { "" })?;
            for item in items {
                out.write_all(to_yaml(json!([item])).as_bytes())?;
            }
            writeln!(out, "kind: List\nmetadata:\n  resourceVersion: \"\"")
        }
        ListFormat::Json => {
            write!(out, "{{\n    \"apiVersion\": \"v1\",\n    \"items\": [")?;
            for (index, item) in items.enumerate() {
                let separator = if index == 0 { "" } else { "," };
                write!(out, "{separator}{}", format!("\n{}", pretty_json(&item)).replace('\n', "\n        "))?;
            }
            let gap = if objects.is_empty() { "" } else { "\n    " };
            writeln!(
                out,
                "{gap}],\n    \"kind\": \"List\",\n    \"metadata\": {{\n        \"resourceVersion\": \"\"\n    }}\n}}"
            )
        }
    }
}

fn item(object: &Object, store: &Store, managed_fields: bool) -> Value {
    let mut tree = object.recorded_tree();
    if !managed_fields {
        tree.remove("/metadata/managedFields");
    }
    let cluster = Some(object.key().cluster().name()).filter(|name| !name.is_empty());
    let derived_by = store.derivation(object.key()).map(|derivation| derivation.reconciler());
    for (name, value) in [(CLUSTER_ANNOTATION, cluster), (DERIVED_ANNOTATION, derived_by)] {
        value.into_iter().for_each(|value| tree.set(&annotation(name), value));
    }
    tree.sort_all_objects();
    tree
}
