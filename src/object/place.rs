//! Walking a tree while knowing where one is. Nothing is allocated until a path is shown.

use std::fmt;

use serde_json::Value;

/// The way to a value, displayed as the server does: `spec.containers[0].resources.limits[cpu]`.
#[derive(Clone, Copy)]
pub(crate) struct FieldPath<'p>(Option<(&'p FieldPath<'p>, Step<'p>)>);

#[derive(Clone, Copy)]
pub(crate) enum Step<'p> {
    Field(&'p str),
    Key(&'p str),
    /// A key that is displayed as a field is, as decoders do.
    Entry(&'p str),
    Index(usize),
}

impl FieldPath<'_> {
    pub const ROOT: Self = Self(None);

    pub fn then<'q>(&'q self, step: Step<'q>) -> FieldPath<'q> {
        FieldPath(Some((self, step)))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_none()
    }

    /// What `tree` has here.
    pub fn find_in<'v>(&self, tree: &'v Value) -> Option<&'v Value> {
        match self.0 {
            None => Some(tree),
            Some((parent, Step::Field(name) | Step::Key(name) | Step::Entry(name))) => parent.find_in(tree)?.get(name),
            Some((parent, Step::Index(index))) => parent.find_in(tree)?.get(index),
        }
    }

    /// The names of the fields on the way, without keys and indexes.
    pub fn fields(&self) -> Vec<&str> {
        let Some((parent, step)) = &self.0 else { return Vec::new() };
        let mut fields = parent.fields();
        if let Step::Field(name) = step {
            fields.push(name);
        }
        fields
    }
}

impl fmt::Display for FieldPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            None => Ok(()),
            Some((parent, Step::Field(name))) if parent.is_root() => f.write_str(name),
            Some((parent, Step::Field(name) | Step::Entry(name))) => write!(f, "{parent}.{name}"),
            Some((parent, Step::Key(key))) => write!(f, "{parent}[{key}]"),
            Some((parent, Step::Index(index))) => write!(f, "{parent}[{index}]"),
        }
    }
}

/// A value of a tree, null if it is absent. It is displayed as its path.
#[derive(Clone, Copy)]
pub(crate) struct Place<'p, 'v> {
    pub path: FieldPath<'p>,
    pub value: &'v Value,
}

impl<'v> Place<'_, 'v> {
    pub fn root(value: &'v Value) -> Self {
        Self { path: FieldPath::ROOT, value }
    }

    pub fn child<'q>(&'q self, step: Step<'q>, value: &'v Value) -> Place<'q, 'v> {
        Place { path: self.path.then(step), value }
    }

    /// A field, or a field of a field: `template.spec`.
    pub fn get<'q>(&'q self, fields: &'q str) -> Place<'q, 'v> {
        self.child(Step::Field(fields), fields.split('.').fold(self.value, |value, name| &value[name]))
    }

    /// As [`Place::get`], if it is there.
    pub fn find<'q>(&'q self, fields: &'q str) -> Option<Place<'q, 'v>> {
        Some(self.get(fields)).filter(Place::is_set)
    }

    /// An entry of a map.
    pub fn key<'q>(&'q self, key: &'q str) -> Place<'q, 'v> {
        self.child(Step::Key(key), &self.value[key])
    }

    pub fn items(&self) -> impl Iterator<Item = Place<'_, 'v>> {
        let items = self.value.as_array().into_iter().flatten();
        items.enumerate().map(|(index, item)| self.child(Step::Index(index), item))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'v str, Place<'_, 'v>)> {
        let entries = self.value.as_object().into_iter().flatten();
        entries.map(|(key, value)| (key.as_str(), self.child(Step::Key(key), value)))
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    pub fn is_true(&self) -> bool {
        self.value == true
    }

    /// Empty if it is no string.
    pub fn text(&self) -> &'v str {
        self.value.as_str().unwrap_or_default()
    }

    /// Zero if it is no integer.
    pub fn number(&self) -> i64 {
        self.value.as_i64().unwrap_or_default()
    }
}

impl fmt::Display for Place<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}
