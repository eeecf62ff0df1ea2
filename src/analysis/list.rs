//! Objects as one `v1` `List`, as `kubectl get` prints it.

use std::io::{self, Write};

use super::json::{escape_in_strings, write_indented};
use crate::display::by_line;
use crate::object::Object;
use crate::object::sorted::SortedJson;
use crate::object::yaml::write_yaml_item;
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
                write_yaml_item(out, &item)?;
            }
            writeln!(out, "kind: List\nmetadata:\n  resourceVersion: \"\"")
        }
        ListFormat::Json => {
            write!(out, "{{\n    \"apiVersion\": \"v1\",\n    \"items\": [")?;
            for (index, item) in items.enumerate() {
                write!(out, "{}\n        ", if index == 0 { "" } else { "," })?;
                by_line(
                    out,
                    |line| escape_in_strings(line, |_| false).replace('\n', "\n        ").into(),
                    |lines| write_indented(lines, &item),
                )?;
            }
            let gap = if objects.is_empty() { "" } else { "\n    " };
            writeln!(
                out,
                "{gap}],\n    \"kind\": \"List\",\n    \"metadata\": {{\n        \"resourceVersion\": \"\"\n    }}\n}}"
            )
        }
    }
}

fn item<'a>(object: &'a Object, store: &Store, managed_fields: bool) -> SortedJson<'a> {
    let mut json = SortedJson::Text(object.json());
    if !managed_fields && json.map_at(&[]).contains_key("metadata") {
        json.map_at(&["metadata"]).remove("managedFields");
    }
    let cluster = Some(object.key().cluster().name()).filter(|name| !name.is_empty());
    let derived_by = store.derivation(object.key()).map(|derivation| derivation.reconciler());
    for (name, value) in [(CLUSTER_ANNOTATION, cluster), (DERIVED_ANNOTATION, derived_by)] {
        if let Some(value) = value {
            json.map_at(&["metadata", "annotations"]).insert(name.into(), SortedJson::String(value));
        }
    }
    json
}
