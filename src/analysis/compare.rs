//! Finding the values in which two JSON texts differ. What they have in common is passed over as text.

use std::fmt::Write;

use serde_json::Value;

use crate::object::json::{self, items_of, members_of, pair_differing};
use crate::object::{Map, Text};

/// The fields that tell the items of a list apart, in the order in which they are tried.
const IDENTITIES: [&[&str]; 7] =
    [&["type"], &["name"], &["targetRef", "name"], &["ip"], &["addresses", "0"], &["key"], &["uid"]];

/// It also stands for absence.
const NULL: &str = "null";

/// Tells `found` of the path and the two values of each difference at or below `path`.
/// Where a path `is_enough`, it is told without values, and nothing below it is read.
pub(super) fn compare(
    path: &mut String,
    texts: [&str; 2],
    is_enough: fn(&str) -> bool,
    found: &mut dyn FnMut(&str, [Value; 2]),
) {
    if texts[0] == texts[1] {
        return;
    }
    if is_enough(path) {
        return found(path, Default::default());
    }
    let are_both = |bracket| texts.iter().all(|text| text.starts_with(bracket) || *text == NULL);
    // A list's item that comes or goes is one change. A map that does is taken apart.
    let is_whole_item = path.ends_with(']') && texts.contains(&NULL);
    let length = path.len();
    if are_both('{') && !is_whole_item {
        for (key, values) in pair_differing(texts.map(members_of)) {
            path.extend([if length == 0 { "" } else { "." }, &key]);
            compare(path, values, is_enough, found);
            path.truncate(length);
        }
    } else if let Some(pairs) = are_both('[').then(|| pair_items(texts.map(items_of))).flatten() {
        for (name, items) in pairs {
            let _ = write!(path, "[{name}]");
            compare(path, items, is_enough, found);
            path.truncate(length);
        }
    } else {
        let values = texts.map(|text| json::decode::<Value>(text).unwrap_or_default());
        if values[0] != values[1] {
            found(path, values);
        }
    }
}

/// Pairs items by the first field that tells them apart in both lists, or else by position. `None` unless all are maps.
fn pair_items(lists: [Vec<&str>; 2]) -> Option<Map<Text, [&str; 2]>> {
    let pair_by = |name_of: &dyn Fn(usize, &str) -> Option<Text>| {
        let mut pairs = Map::default();
        for (side, list) in lists.iter().enumerate() {
            for (index, &item) in list.iter().enumerate() {
                let pair = pairs.entry(name_of(index, item)?).or_insert([NULL; 2]);
                (std::mem::replace(&mut pair[side], item) == NULL).then_some(())?;
            }
        }
        Some(pairs)
    };
    lists.iter().flatten().all(|item| item.starts_with('{')).then_some(())?;
    let by_identity = IDENTITIES.iter().find_map(|field| pair_by(&|_, item| name_at(item, field)));
    by_identity.or_else(|| pair_by(&|index, _| Some(index.to_string().into())))
}

fn name_at(item: &str, field: &[&str]) -> Option<Text> {
    let value = field.iter().try_fold(item, |within, step| match *step {
        "0" => items_of(within).first().copied(),
        _ => members_of(within).find(|(key, _)| key == step).map(|(_, value)| value),
    })?;
    json::text(value).ok().filter(|name| !name.is_empty())
}
