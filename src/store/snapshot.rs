//! Canonical YAML of a store's objects, for people to review and tests to compare.

use serde_json::Value;

use super::Store;
use crate::display::printable;
use crate::object::tree::{LAST_APPLIED, Tree, annotation};
use crate::object::yaml::to_yaml;
use crate::object::{Key, Map, Object, Span, Time};

impl Store {
    /// Renders `objects` as YAML documents that change only when their meaning does.
    ///
    /// Keys are sorted. `managedFields`, resourceVersions and kubectl's last-applied copy are left
    /// out. A uid is shown as the name of its object, and a time as its distance from `start`.
    pub fn snapshot<'a>(&self, objects: impl IntoIterator<Item = &'a Object>, start: Time) -> String {
        self.snapshot_documents(objects, start, |_, _| ()).concat()
    }

    /// The documents of a [`Store::snapshot`], of what `trim` leaves of each object's tree.
    pub(crate) fn snapshot_documents<'a>(
        &self,
        objects: impl IntoIterator<Item = &'a Object>,
        start: Time,
        trim: impl Fn(&Object, &mut Value),
    ) -> Vec<String> {
        let canon = Canon {
            names: self.objects().map(|object| (object.meta().uid.as_str(), object.key())).collect(),
            start: start.whole_seconds(),
        };
        let document = |object: &Object| {
            let derived = self.derivation(object.key()).map(|by| format!(", derived by {}", by.reconciler()));
            let title = format!("{}{}", object.key(), derived.unwrap_or_default());
            let mut tree = object.partial_tree(|_| true);
            trim(object, &mut tree);
            format!("--- # {}\n{}", printable(&title), to_yaml(canon.object(tree)))
        };
        objects.into_iter().map(document).collect()
    }
}

struct Canon<'a> {
    names: Map<&'a str, &'a Key>,
    start: Time,
}

impl Canon<'_> {
    fn object(&self, mut tree: Value) -> Value {
        tree.remove("/metadata/managedFields");
        tree.remove("/metadata/resourceVersion");
        tree.remove(&annotation(LAST_APPLIED));
        if tree.at("/metadata/annotations").as_object().is_some_and(serde_json::Map::is_empty) {
            tree.remove("/metadata/annotations");
        }
        self.rewrite(&mut tree);
        tree
    }

    fn rewrite(&self, tree: &mut Value) {
        if let Some(uid) = tree["uid"].as_str() {
            // This is a reference, or the object's own metadata.
            let name = self.name_of(uid, tree);
            tree.set("/uid", name);
            tree.remove("/resourceVersion");
        }
        match tree {
            Value::Object(fields) => fields.values_mut().for_each(|value| self.rewrite(value)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.rewrite(item)),
            Value::String(text) => {
                if let Some(key) = self.names.get(text.as_str()).filter(|_| text.len() == UUID_LENGTH) {
                    *text = format!("<{key}>");
                } else if let Some(distance) = self.distance(text) {
                    *text = distance;
                }
            }
            _ => {}
        }
    }

    fn name_of(&self, uid: &str, reference: &Value) -> String {
        match (self.names.get(uid), reference.text("/kind"), reference.text("/name")) {
            (Some(key), ..) => format!("<{key}>"),
            // Not a reference after all, so the value is the user's own.
            (None, _, "") | (None, "", _) => uid.into(),
            (None, kind, name) => format!("<{kind} {name}, not in the store>"),
        }
    }

    fn distance(&self, text: &str) -> Option<String> {
        let looks_like_time = text.as_bytes().get(10) == Some(&b'T');
        let time: Time = looks_like_time.then(|| text.parse().ok())??;
        Some(match time {
            Time::MAX => "T+forever".into(),
            _ if time < self.start => format!("T-{}", Span(self.start.since(time))),
            _ => format!("T+{}", Span(time.since(self.start))),
        })
    }
}

/// A uid of this length cannot be mistaken for an ordinary value, wherever it stands.
const UUID_LENGTH: usize = 36;
