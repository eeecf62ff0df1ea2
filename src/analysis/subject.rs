//! The one object that a command is about, which may have come and gone.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::some_of;
use crate::error::{Error, Result};
use crate::object::{Key, Text};
use crate::store::Store;

/// `svc/cart`, or `east:svc/cart` in a named cluster. It learns the keys that fit as a trace goes by.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    cluster: Option<String>,
    kind: String,
    name: String,
    /// Any namespace, if none is given.
    pub namespace: Option<String>,
    found: BTreeSet<Key>,
    /// The nearest names of the right kind so far, with their distance.
    near: BTreeSet<(usize, Text)>,
}

impl FromStr for Subject {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (head, name) =
            text.split_once('/').filter(|(head, name)| !head.is_empty() && !name.is_empty()).ok_or_else(|| {
                Error::new(format!("`{text}` names no object"))
                    .help("write KIND/NAME, such as svc/cart, before the trace")
            })?;
        let (cluster, kind) = head.split_once(':').map_or((None, head), |(cluster, kind)| (Some(cluster.into()), kind));
        Ok(Self {
            cluster,
            kind: kind.into(),
            name: name.into(),
            namespace: None,
            found: BTreeSet::new(),
            near: BTreeSet::new(),
        })
    }
}

impl Subject {
    /// Whether `key` is, or may be, the subject's.
    pub(super) fn fits(&self, key: &Key) -> bool {
        key.name() == self.name
            && self.may_concern(key)
            && self.cluster.as_ref().is_none_or(|cluster| cluster == key.cluster().name())
            && key.kind().is_called(&self.kind)
    }

    /// Whether `key` lies in the subject's namespace, or in none.
    pub fn may_concern(&self, key: &Key) -> bool {
        key.namespace().is_empty() || self.namespace.as_ref().is_none_or(|namespace| namespace == key.namespace())
    }

    /// Takes note of an object that has appeared.
    pub fn meet(&mut self, key: &Key) {
        if self.fits(key) {
            self.found.insert(key.clone());
        } else if self.found.is_empty() && key.kind().is_called(&self.kind) {
            // A generated name is near to its prefix, however long its ending.
            let distance =
                if key.name().starts_with(&self.name) { 0 } else { strsim::levenshtein(key.name(), &self.name) };
            self.near.insert((distance, key.path().into()));
            if self.near.len() > 5 {
                self.near.pop_last();
            }
        }
    }

    /// The one key that fitted.
    pub fn resolve(&self, store: &Store) -> Result<&Key> {
        let kind = store.kind_called(&self.kind)?;
        let place =
            self.namespace.as_ref().map(|namespace| format!(" in the namespace {namespace}")).unwrap_or_default();
        let missing = Error::new(format!("the trace has no {kind} `{}`{place}", self.name));
        match (self.found.first(), self.found.len()) {
            (Some(key), 1) => Ok(key),
            (None, _) if self.near.is_empty() => Err(missing.note(format!("it has no {} at all", kind.plural()))),
            (None, _) => {
                Err(missing.help(format!("the nearest are {}", some_of(self.near.iter().map(|(_, path)| path), 5))))
            }
            (Some(_), _) => Err(Error::new(format!("there are several: {}", some_of(&self.found, 5)))
                .help("choose with -n NAMESPACE, or write CLUSTER:KIND/NAME")),
        }
    }
}
