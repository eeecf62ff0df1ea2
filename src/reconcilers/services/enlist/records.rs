//! Service records, and the ConfigMap that holds them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::Write;
use crate::error::{Error, Result};
use crate::object::{Key, Labels, Object, Text};
use crate::store::redact::is_placeholder;

pub(super) const CONFIG_MAP: &str = "skupper-services";

/// By address. They stay trees, because other programs write records too, with fields of their own.
pub(super) type Records = BTreeMap<Text, Value>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigMap {
    data: Labels,
}

/// A value that is no JSON object counts as absent.
pub(super) fn read(config_map: Option<&Object>) -> Result<Records> {
    let data = config_map.map(Object::view::<ConfigMap>).transpose()?.into_iter().flat_map(|view| view.data.iter());
    let data: Vec<_> = data.collect();
    if data.iter().any(|(_, text)| is_placeholder(text)) {
        return Err(Error::new(format!(
            "the values of {CONFIG_MAP} are hidden; `record --kind default,configmaps` keeps them"
        )));
    }
    let record = |(address, text): (&str, &str)| {
        Some((address.into(), serde_json::from_str(text).ok().filter(Value::is_object)?))
    };
    Ok(data.into_iter().filter_map(record).collect())
}

/// The addresses at which the two differ.
pub(super) fn differences<'a>(a: &'a Records, b: &'a Records) -> impl Iterator<Item = &'a Text> {
    let only_in_b = b.keys().filter(|address| !a.contains_key(*address));
    a.keys().filter(|address| a.get(*address) != b.get(*address)).chain(only_in_b)
}

/// The write that turns the `current` records into the `desired` ones, and leaves all else as it is.
pub(super) fn write(key: &Key, config_map: Option<&Object>, current: &Records, desired: &Records) -> Option<Write> {
    let mut changes =
        differences(current, desired).map(|address| (address, desired.get(address).map(Value::to_string))).peekable();
    changes.peek()?;
    Some(match config_map {
        None => Write::create(key, json!({"data": changes.collect::<BTreeMap<_, _>>()})),
        Some(config_map) => {
            Write::edit(config_map, changes.map(|(address, text)| (format!("/data/{address}"), json!(text))))
        }
    })
}
