//! Editing JSON trees by path, without the panics of indexing into a value of the wrong type.

use std::borrow::Cow;

use serde_json::{Map, Value};

/// Paths are JSON pointers, such as `/spec/replicas`.
pub(crate) trait Tree {
    /// A map that has each value at its path.
    fn from_fields(fields: impl IntoIterator<Item = (impl AsRef<str>, Value)>) -> Self;

    /// The value at `path`, or null.
    fn at(&self, path: &str) -> &Value;

    /// The string at `path`, or an empty one.
    fn text(&self, path: &str) -> &str;

    /// The items of the list at `path`, or none.
    fn items(&self, path: &str) -> &[Value];

    fn items_mut(&mut self, path: &str) -> &mut [Value];

    /// The place at `path`, making maps of whatever lies on the way.
    fn entry(&mut self, path: &str) -> &mut Value;

    /// Puts `value` at `path`. Null removes what is there.
    fn set(&mut self, path: &str, value: impl Into<Value>);

    /// Puts `value` at `path` unless something other than an empty string is there.
    fn set_default(&mut self, path: &str, value: impl Into<Value>);

    /// Takes out the value at `path`; null if there is none.
    fn remove(&mut self, path: &str) -> Value;

    /// Appends to the list at `path`, making it if need be.
    fn push(&mut self, path: &str, item: Value);

    /// Makes this tree agree with `source` at `path`.
    fn copy_from(&mut self, source: &Value, path: &str);
}

impl Tree for Value {
    fn from_fields(fields: impl IntoIterator<Item = (impl AsRef<str>, Value)>) -> Self {
        let mut tree = Value::from(Map::new());
        fields.into_iter().for_each(|(path, value)| tree.set(path.as_ref(), value));
        tree
    }

    fn at(&self, path: &str) -> &Value {
        segments(path).fold(self, |tree, segment| match tree {
            Value::Array(items) => {
                segment.parse().ok().and_then(|index: usize| items.get(index)).unwrap_or(&Value::Null)
            }
            _ => &tree[&*segment],
        })
    }

    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    fn items(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn items_mut(&mut self, path: &str) -> &mut [Value] {
        existing(self, path).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
    }

    fn entry(&mut self, path: &str) -> &mut Value {
        segments(path).fold(self, |tree, segment| {
            if !tree.is_object() {
                *tree = Map::new().into();
            }
            &mut tree[&*segment]
        })
    }

    fn set(&mut self, path: &str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => drop(self.remove(path)),
            value => *self.entry(path) = value,
        }
    }

    fn set_default(&mut self, path: &str, value: impl Into<Value>) {
        let present = self.at(path);
        if present.is_null() || present == "" {
            self.set(path, value);
        }
    }

    fn remove(&mut self, path: &str) -> Value {
        let Some((parent, last)) = path.rsplit_once('/') else { return self.take() };
        let parent = existing(self, parent).and_then(Value::as_object_mut);
        parent.and_then(|parent| parent.remove(&*unescape(last))).unwrap_or_default()
    }

    fn push(&mut self, path: &str, item: Value) {
        match self.entry(path) {
            Value::Array(items) => items.push(item),
            other => *other = vec![item].into(),
        }
    }

    fn copy_from(&mut self, source: &Value, path: &str) {
        self.set(path, source.at(path).clone());
    }
}

fn existing<'a>(tree: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    segments(path).try_fold(tree, |tree, segment| tree.get_mut(&*segment))
}

pub(super) fn segments(mut path: &str) -> impl Iterator<Item = Cow<'_, str>> {
    std::iter::from_fn(move || {
        let (segment, rest) = path.starts_with('/').then(|| first_step(path))?;
        path = rest;
        Some(segment)
    })
}

/// The first key of a JSON pointer, and the pointer from there.
#[inline]
pub(super) fn first_step(path: &str) -> (Cow<'_, str>, &str) {
    let path = path.strip_prefix('/').unwrap_or(path);
    // Keys are short, so that a plain search beats the one that `split` sets up.
    let (key, rest) = path.split_at(path.bytes().position(|byte| byte == b'/').unwrap_or(path.len()));
    (unescape(key), rest)
}

/// The pointer from the metadata on, if it leads into them.
pub(super) fn within_metadata(path: &str) -> Option<&str> {
    path.strip_prefix("/metadata").filter(|inner| inner.starts_with('/'))
}

#[inline]
fn unescape(segment: &str) -> Cow<'_, str> {
    if segment.bytes().any(|byte| byte == b'~') {
        segment.replace("~1", "/").replace("~0", "~").into()
    } else {
        segment.into()
    }
}

/// The annotation in which `kubectl apply` keeps the whole manifest.
pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The path of the annotation `name`.
pub(crate) fn annotation(name: &str) -> String {
    format!("/metadata/annotations/{}", name.replace('~', "~0").replace('/', "~1"))
}
