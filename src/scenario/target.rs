//! Objects as kubectl spells them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::kinds;
use crate::object::tree::Tree;
use crate::object::{Cluster, Key, Object, Selector};
use crate::store::{Query, Store};

/// One object (`svc/cart -n shop`) or several (`pods -l app=cart --first 1`).
#[derive(Clone, Debug, Default)]
pub(crate) struct Target {
    spelling: String,
    /// The kind, as it was spelt.
    pub kind: String,
    pub name: Option<String>,
    pub namespace: Option<String>,
    cluster: Option<Cluster>,
    selector: Selector,
    /// JSON pointers, and the text that must be there.
    fields: Vec<(String, String)>,
    /// Keep only this many, by name, of those that are not terminating.
    first: Option<usize>,
}

/// Where a target that does not say is looked for.
#[derive(Clone, Copy)]
pub(crate) struct Home<'a> {
    pub cluster: Cluster,
    pub namespace: &'a str,
    /// Whether the store follows a real cluster, and so cannot tell who has written to an object.
    pub is_real: bool,
}

impl Home<'_> {
    /// Whether the cluster made `object` by itself, or its controller, so that only its name selects it.
    pub fn is_implicit(self, object: &Object, store: &Store) -> bool {
        let is_own =
            |it: &Object| kinds::of(it.kind()).is_implicit(it) && (self.is_real || store.has_one_author(it.key()));
        is_own(object)
            || object.meta().controller().and_then(|owner| store.get(&owner.key(object.key()))).is_some_and(is_own)
    }
}

impl Target {
    /// The objects that it names, sorted by key.
    pub fn find<'a>(&self, store: &'a Store, home: Home<'_>) -> Result<Vec<&'a Object>> {
        let place = self.place(store, home)?;
        let mut found = match self.name {
            Some(_) => store.get(&place).into_iter().collect(),
            None => store.select(place.cluster(), place.kind(), Query::Matching(place.namespace(), &self.selector)),
        };
        found.retain(|object| self.has_fields(object) && (self.name.is_some() || !home.is_implicit(object, store)));
        if let Some(count) = self.first {
            found.retain(|object| !object.meta().is_terminating());
            found.truncate(count);
        }
        Ok(found)
    }

    /// What [`Target::find`] gives, or at least the object at `key` if that is among it.
    pub fn find_at<'a>(&self, key: &Key, store: &'a Store, home: Home<'_>) -> Result<Vec<&'a Object>> {
        if self.name.is_some() || self.first.is_some() {
            return self.find(store, home);
        }
        let place = self.place(store, home)?;
        Ok(store.get(key).filter(|it| self.fits(&place, it) && !home.is_implicit(it, store)).into_iter().collect())
    }

    /// As [`Target::find`], for a step that would be pointless with nothing to act on.
    pub fn find_some<'a>(&self, store: &'a Store, home: Home<'_>) -> Result<Vec<&'a Object>> {
        let found = self.find(store, home)?;
        if found.is_empty() { Err(Error::new(format!("nothing matches `{self}`"))) } else { Ok(found) }
    }

    /// Whether it would name `object` at its `place`, `--first` aside.
    pub fn fits(&self, place: &Key, object: &Object) -> bool {
        let key = object.key();
        (key.cluster(), key.kind(), key.namespace()) == (place.cluster(), place.kind(), place.namespace())
            && self.name.as_ref().is_none_or(|name| name == key.name())
            && self.selector.matches(object.labels())
            && self.has_fields(object)
    }

    /// The key that it names, whether or not there is such an object. The name is empty for several.
    pub fn place(&self, store: &Store, home: Home<'_>) -> Result<Key> {
        let cluster = self.cluster.unwrap_or(home.cluster);
        let kind = store.kind_called(&self.kind)?;
        let namespace =
            if store.is_namespaced(cluster, kind) { self.namespace.as_deref().unwrap_or(home.namespace) } else { "" };
        Ok(Key::new(cluster, kind, namespace, self.name.as_deref().unwrap_or_default()))
    }

    fn has_fields(&self, object: &Object) -> bool {
        self.fields.is_empty() || {
            let tree = object.tree();
            self.fields.iter().all(|(path, wanted)| match tree.at(path) {
                Value::String(text) => text == wanted,
                Value::Null => wanted.is_empty(),
                other => wanted.parse::<Value>().is_ok_and(|wanted| wanted == *other),
            })
        }
    }

    fn set_flag(&mut self, flag: &str, value: &str) -> Result<()> {
        match flag {
            _ if value.is_empty() => return Err(Error::new(format!("`{flag}` needs a value"))),
            "-n" | "--namespace" => self.namespace = Some(value.into()),
            "-l" | "--selector" => self.selector = value.parse()?,
            "--cluster" => self.cluster = Some(Cluster::named(value)),
            "--first" => self.first = Some(value.parse().map_err(|_| Error::new(format!("`{value}` is not a count")))?),
            "--field-selector" => {
                for requirement in value.split(',') {
                    let (field, value) =
                        requirement.split_once('=').filter(|(field, _)| !field.ends_with('!')).ok_or_else(|| {
                            Error::new(format!(
                                "`{requirement}` is not a field requirement such as spec.nodeName=node-1"
                            ))
                        })?;
                    self.fields.push((format!("/{}", field.replace('.', "/")), value.trim_start_matches('=').into()));
                }
            }
            _ => {
                return Err(Error::unknown_name(
                    "flag",
                    flag,
                    ["-n", "-l", "--field-selector", "--first", "--cluster"],
                ));
            }
        }
        Ok(())
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(spelling: &str) -> Result<Self> {
        let mut parts = spelling.trim().split(" -");
        let subject = parts.next().unwrap_or_default().trim();
        let (kind, name) =
            subject.split_once(['/', ' ']).map_or((subject, None), |(kind, name)| (kind, Some(name.trim())));
        if kind.is_empty() || name.is_some_and(|name| name.is_empty() || name.contains(['/', ' '])) {
            return Err(Error::new(format!("`{spelling}` names no object"))
                .help("write `svc/cart -n shop` or `pods -l app=cart`"));
        }
        let mut target =
            Self { spelling: spelling.into(), kind: kind.into(), name: name.map(Into::into), ..Self::default() };
        for part in parts {
            let (flag, value) = part.split_once([' ', '=']).unwrap_or((part, ""));
            target.set_flag(&format!("-{flag}"), value.trim().trim_matches(['\'', '"']))?;
        }
        if target.name.is_some() && !target.selector.is_empty() {
            return Err(Error::new(format!("`{spelling}` has both a name and a selector")));
        }
        Ok(target)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}

impl<'de> Deserialize<'de> for Target {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(|error: Error| de::Error::custom(error.one_line()))
    }
}

impl JsonSchema for Target {
    fn schema_name() -> Cow<'static, str> {
        "Objects".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "description": "One object or several, as kubectl spells them.",
            "examples": ["svc/cart -n shop", "pods -l app=cart --first 1"],
        })
    }
}
