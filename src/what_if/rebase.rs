//! Making a recorded change to an object that is no longer as the change found it.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::object::Map;
use crate::object::tree::Tree;

/// The fields that tell the items of a list apart, in the order in which they are tried.
const IDENTITIES: [&str; 6] = ["name", "key", "type", "mountPath", "containerPort", "port"];

/// The maps whose entries stand alone, so that one can be set although the others are not there.
const OPEN_MAPS: [&str; 11] = [
    "annotations",
    "binaryData",
    "data",
    "hard",
    "labels",
    "limits",
    "matchLabels",
    "metadata",
    "nodeSelector",
    "requests",
    "resources",
];

/// Changes in `ours` the fields that differ between `before` and `after`. Returns the paths of those that have no
/// place there, as a probe's period has none in a container without that probe.
pub(super) fn rebase(before: &Value, after: &Value, ours: &mut Value) -> Vec<String> {
    let mut lost = Vec::new();
    merge("", before, after, ours, &mut lost);
    lost
}

fn merge(path: &str, before: &Value, after: &Value, ours: &mut Value, lost: &mut Vec<String>) {
    let name = path.rsplit('.').next().unwrap_or_default();
    let is_map = before.is_object() || after.is_object();
    let is_list = before.is_array() || after.is_array();
    if before == after || ours == after {
    } else if ours == before || !(is_map || is_list) {
        *ours = after.clone();
    } else if is_list {
        merge_lists(path, before, after, ours, lost);
    } else if after.is_null() && !OPEN_MAPS.contains(&name) {
        *ours = Value::Null;
    } else if ours.is_null() && !OPEN_MAPS.contains(&name) {
        lost.push(path.into());
    } else {
        let mut entries = if let Value::Object(entries) = ours.take() { entries } else { Default::default() };
        let keys: BTreeSet<&String> =
            [before, after].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
        for key in keys {
            let mut value = entries.remove(key).unwrap_or_default();
            let inner = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            merge(&inner, &before[key], &after[key], &mut value, lost);
            entries.extend((!value.is_null()).then(|| (key.clone(), value)));
        }
        *ours = (!entries.is_empty() || after.is_object()).then_some(entries).into();
    }
}

fn merge_lists(path: &str, before: &Value, after: &Value, ours: &mut Value, lost: &mut Vec<String>) {
    let lists = [before.items(""), after.items(""), ours.items("")];
    let are_maps = lists.iter().copied().flatten().all(Value::is_object);
    let tells_apart = |field: &&str| {
        lists.iter().all(|list| {
            let names: BTreeSet<String> = list.iter().filter_map(|item| Some(item.get(field)?.to_string())).collect();
            names.len() == list.len()
        })
    };
    let field = IDENTITIES.into_iter().find(tells_apart).filter(|_| are_maps);
    let is_by_position = field.is_none() && are_maps && lists.iter().all(|list| list.len() == lists[0].len());
    if !are_maps && !path.ends_with("finalizers") {
        // A command or a list of verbs is one value.
        return *ours = after.clone();
    }
    // Items that nothing names are known by their position or, failing that, by all that they have.
    let [before, after, mut items] = lists.map(|list| {
        let identity = |index: usize, item: &Value| match field {
            Some(field) => item[field].as_str().map_or_else(|| item[field].to_string(), String::from),
            None if is_by_position => index.to_string(),
            None => item.to_string(),
        };
        list.iter().enumerate().map(|(index, item)| (identity(index, item), item.clone())).collect::<Map<_, _>>()
    });
    for name in after.keys().chain(before.keys().filter(|name| !after.contains_key(*name))) {
        let [was, is] = [&before, &after].map(|list| list.get(name).unwrap_or(&Value::Null));
        merge(&format!("{path}[{name}]"), was, is, items.entry(name.clone()).or_default(), lost);
    }
    let items: Vec<Value> = items.into_values().filter(|item| !item.is_null()).collect();
    *ours = (!items.is_empty()).then_some(items).into();
}
