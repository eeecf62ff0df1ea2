//! What `managedFields` tell of who wrote a field. They are most of an object's text, so no tree is built of them.

use super::fields::FieldChange;
use crate::object::json::{items_of, members_of};
use crate::object::{Object, Outlined, Text, Time, json};

/// An entry of `managedFields`, as the JSON of each of its parts.
#[derive(Default)]
struct Entry<'a> {
    manager: &'a str,
    operation: &'a str,
    subresource: &'a str,
    time: &'a str,
    fields: &'a str,
}

impl<'a> Entry<'a> {
    fn all_of(object: &'a Outlined<'_>) -> Vec<Self> {
        object.metadata("managedFields").map(items_of).unwrap_or_default().into_iter().map(Self::read).collect()
    }

    fn read(json: &'a str) -> Self {
        let mut entry = Self::default();
        for (key, text) in members_of(json).filter(|(_, text)| *text != "null") {
            match &*key {
                "manager" => entry.manager = text,
                "operation" => entry.operation = text,
                "subresource" => entry.subresource = text,
                "time" => entry.time = text,
                "fieldsV1" => entry.fields = text,
                _ => {}
            }
        }
        entry
    }

    fn writer(&self) -> [&str; 3] {
        [self.manager, self.operation, self.subresource]
    }

    fn time(&self) -> Option<Time> {
        json::text(self.time).ok()?.parse().ok()
    }

    /// A quick test that rules most entries out.
    fn may_own(&self, field: &FieldChange) -> bool {
        field.path.split(['.', '[']).next().is_some_and(|top| self.fields.contains(top))
    }
}

/// A write takes over the fields that it changes and moves its entry's time. Within one second
/// that time stands still, and a `scale` has none, so ownership counts first.
pub(super) fn manager_behind(before: Option<&Object>, after: &Object, fields: &[FieldChange]) -> Option<Text> {
    let (before, after) = (before.map(Object::outlined), after.outlined());
    let (earlier, later) = (before.as_ref().map(Entry::all_of).unwrap_or_default(), Entry::all_of(&after));
    let compared = later.iter().map(|entry| {
        let previous = earlier.iter().find(|other| other.writer() == entry.writer());
        let moved = previous.is_none_or(|previous| previous.time != entry.time);
        (entry, moved, previous.is_some_and(|previous| previous.fields.len() < entry.fields.len()))
    });
    let candidates: Vec<_> =
        compared.filter(|(entry, moved, grew)| *moved || *grew || fields.iter().any(|it| entry.may_own(it))).collect();
    let score = |&(entry, moved, grew): &(&Entry<'_>, bool, bool)| {
        // Without a rival, one reason is enough.
        let enough = if candidates.len() > 1 { usize::MAX } else { usize::from(!moved && !grew) };
        let owned = fields.iter().filter(|it| entry.may_own(it) && owns(entry.fields, &it.path)).take(enough).count();
        // Of an object's first version, the first writer of more than its status is the creator.
        let is_creator = before.is_none() && entry.subresource.is_empty();
        (owned > 0 || moved || grew).then(|| (is_creator, owned, moved, grew, entry.time()))
    };
    let scored = candidates.iter().filter_map(|candidate| Some((score(candidate)?, candidate.0.manager)));
    scored.max_by_key(|(score, _)| *score).map(|(_, manager)| json::text(manager).unwrap_or_default())
}

/// When the manager of one of these `fields` last wrote `object`.
pub(super) fn last_written(object: &Object, fields: &[impl AsRef<str>]) -> Option<Time> {
    let owns_any = |entry: &Entry<'_>| fields.iter().any(|path| owns(entry.fields, path.as_ref()));
    Entry::all_of(&object.outlined()).into_iter().filter(owns_any).filter_map(|entry| entry.time()).max()
}

/// Whether the JSON of a set of managed fields holds `path`, whose keys may have dots of their own.
fn owns(set: &str, path: &str) -> bool {
    if set == "{}" || path.is_empty() {
        return set.starts_with('{');
    }
    let item = path.strip_prefix('[').and_then(|item| item.split_once(']'));
    members_of(set).any(|(member, inner)| {
        let rest = match (member.split_once(':'), item) {
            (Some(("k", key)), Some((name, rest))) => {
                (key.contains(&format!("\"{name}\"")) || name.parse::<usize>().is_ok()).then_some(rest)
            }
            (Some(("f", field)), None) => {
                path.strip_prefix(field).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            }
            _ => None,
        };
        rest.is_some_and(|rest| owns(inner, rest.trim_start_matches('.')))
    })
}
