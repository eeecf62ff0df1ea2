//! Choosing the objects to show.

use std::collections::BTreeSet;

use super::{Query, Store};
use crate::error::{Error, Result};
use crate::object::schema::Definition;
use crate::object::{Key, Kind, Labels, Object, Selector};

/// Which objects to show. The default shows all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    /// Only the objects in these namespaces, if any is given.
    pub namespaces: Vec<String>,
    /// Only these kinds, if any is given, spelt as for kubectl: `Service`, `services`, `svc`.
    pub kinds: Vec<String>,
    /// Only the objects whose labels this matches.
    pub selector: Selector,
}

impl Filter {
    /// Whether an object with this key and these labels is shown.
    pub fn passes(&self, key: &Key, labels: &Labels) -> bool {
        (self.namespaces.is_empty() || self.namespaces.iter().any(|name| name == key.namespace()))
            && (self.kinds.is_empty() || self.kinds.iter().any(|word| key.kind().is_called(word)))
            && self.selector.matches(labels)
    }
}

impl Store {
    /// The objects that pass `filter`, sorted by key.
    pub(crate) fn filtered(&self, filter: &Filter) -> Result<Vec<&Object>> {
        self.check_kinds(filter)?;
        Ok(self.objects().filter(|object| filter.passes(object.key(), object.labels())).collect())
    }

    /// Refuses a filter with a kind that is probably misspelt.
    pub(crate) fn check_kinds(&self, filter: &Filter) -> Result<()> {
        filter.kinds.iter().try_for_each(|word| self.kinds_called(word).map(drop))
    }

    /// A warning for a `filter` that no object passes.
    pub(crate) fn why_nothing_passes(&self, filter: &Filter) -> Error {
        let namespaces: BTreeSet<&str> =
            self.objects().map(|object| object.key().namespace()).filter(|name| !name.is_empty()).collect();
        match filter.namespaces.iter().find(|name| !namespaces.contains(name.as_str())) {
            _ if self.objects().next().is_none() => Error::new("no object exists at this moment"),
            Some(name) => Error::unknown_name("object in the namespace", name, namespaces),
            None => Error::new("no object passes the filters"),
        }
    }

    /// The kind that kubectl would take `word` for. A definition can name one that has no objects yet.
    pub(crate) fn kind_called(&self, word: &str) -> Result<Kind> {
        let defined = || {
            let tables = self.kinds().filter(|(_, kind, _)| *kind == Kind::CUSTOM_RESOURCE_DEFINITION);
            let definitions = tables.flat_map(|(cluster, kind, _)| self.select(cluster, kind, Query::All));
            let mut versions =
                definitions.filter_map(|found| found.view::<Definition>().ok()).flat_map(|it| &it.versions);
            versions.find(|version| version.is_called(word)).map(|version| version.kind)
        };
        self.kinds_called(word).map(|kinds| kinds[0]).or_else(|unknown| defined().ok_or(unknown))
    }

    /// The kinds that kubectl would take `word` for, the built-in one first. There is at least one.
    fn kinds_called(&self, word: &str) -> Result<Vec<Kind>> {
        let known = || Kind::all_built_in().chain(self.kinds().map(|(_, kind, _)| kind));
        let called: Vec<Kind> = known().filter(|kind| kind.is_called(word)).collect();
        if !called.is_empty() {
            return Ok(called);
        }
        let plurals: Vec<String> = known().map(Kind::plural).collect();
        let mut held: Vec<String> = self.kinds().map(|(_, kind, _)| kind.plural()).collect();
        held.sort();
        held.dedup();
        let error = Error::new(format!("there is no kind `{word}`")).note(format!("there are {}", held.join(", ")));
        Err(error.suggest(&word.to_lowercase(), plurals.iter().map(String::as_str)))
    }
}
