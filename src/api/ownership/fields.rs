//! Sets of fields, as `fieldsV1` writes them.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::object::Text;

const ITSELF: &str = ".";

/// A tree of steps. A step is `f:name` into a map, `k:{"name":"app"}` to a list's item, or `v:"value"` into a set.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Fields {
    /// Whether this path itself is in the set. `fieldsV1` writes that as `.` if it has children too.
    pub is_member: bool,
    /// The children, none of which is empty.
    inner: BTreeMap<Text, Fields>,
}

pub(super) fn field_step(name: &str) -> Text {
    Text::from_iter(["f:", name])
}

impl Fields {
    pub const NONE: Self = Self { is_member: false, inner: BTreeMap::new() };
    pub const LEAF: Self = Self { is_member: true, inner: BTreeMap::new() };

    pub fn read(tree: &Value) -> Self {
        Self { is_member: false, ..Self::read_inner(tree) }
    }

    fn read_inner(tree: &Value) -> Self {
        let Some(steps) = tree.as_object().filter(|steps| !steps.is_empty()) else { return Self::LEAF };
        let inner = steps.iter().filter(|(step, _)| *step != ITSELF);
        let inner = inner.map(|(step, rest)| (step.into(), Self::read_inner(rest))).collect();
        Self { is_member: steps.contains_key(ITSELF), inner }
    }

    pub fn into_tree(self) -> Value {
        let itself = (self.is_member && !self.inner.is_empty()).then(|| (ITSELF.to_owned(), Map::new().into()));
        Value::Object(
            itself
                .into_iter()
                .chain(self.inner.into_iter().map(|(step, rest)| (step.into(), rest.into_tree())))
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        !self.is_member && self.inner.is_empty()
    }

    pub fn at(&self, step: &str) -> Option<&Self> {
        self.inner.get(step)
    }

    pub fn put(&mut self, step: Text, rest: Self) {
        if !rest.is_empty() {
            self.inner.insert(step, rest);
        }
    }

    /// Removes and returns the field `name`, with its children.
    pub fn take_field(&mut self, name: &str) -> Self {
        self.inner.remove(&field_step(name)).unwrap_or_default()
    }

    pub fn add(&mut self, other: &Self) {
        self.is_member |= other.is_member;
        for (step, rest) in &other.inner {
            self.inner.entry(step.clone()).or_default().add(rest);
        }
    }

    pub fn subtract(&mut self, other: &Self) {
        self.is_member &= !other.is_member;
        self.inner.retain(|step, rest| {
            other.at(step).into_iter().for_each(|other| rest.subtract(other));
            !rest.is_empty()
        });
    }

    pub fn shared_with(&self, other: &Self) -> Self {
        let mut shared = Self { is_member: self.is_member && other.is_member, ..Self::NONE };
        for (step, rest) in &self.inner {
            other.at(step).into_iter().for_each(|other| shared.put(step.clone(), rest.shared_with(other)));
        }
        shared
    }

    /// Each member as people read it: `.spec.containers[name="app"].image`.
    pub fn paths(&self) -> Vec<String> {
        let inner = self.inner.iter().flat_map(|(step, rest)| {
            let step = readable(step);
            rest.paths().into_iter().map(move |path| format!("{step}{path}"))
        });
        self.is_member.then(String::new).into_iter().chain(inner).collect()
    }
}

fn readable(step: &str) -> String {
    match step.split_once(':') {
        Some(("f", name)) => format!(".{name}"),
        Some(("k", keys)) => {
            let keys: BTreeMap<String, Value> = serde_json::from_str(keys).unwrap_or_default();
            format!("[{}]", keys.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(","))
        }
        Some(("v", value)) => format!("[={value}]"),
        _ => format!("[{step}]"),
    }
}
