//! Finding the workloads and pods that a selector may once have matched, without a look at all the others.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::object::{Key, Labels, Map, Set};

/// An index that is further behind than this and than its own size is dropped, which keeps its memory bounded.
const MAX_STALE_KEYS: usize = 1000;

/// Keys by the pod labels that are remembered of them. It is built for the first question, and brought up to date for each.
#[derive(Clone, Default)]
pub(super) struct ByLabel(RefCell<Option<Index>>);

#[derive(Clone, Default)]
struct Index {
    keys: Map<String, BTreeSet<Key>>,
    terms: Map<Key, Set<String>>,
    stale: Set<Key>,
}

impl ByLabel {
    /// Notes that what is remembered of `key` has changed.
    pub fn touch(&mut self, key: &Key) {
        self.0.get_mut().take_if(|index| {
            index.stale.insert(key.clone());
            index.stale.len() > index.terms.len().max(MAX_STALE_KEYS)
        });
    }

    /// Those of `all` keys in the namespace of `near` whose `labels_of` may include the `wanted` ones.
    pub fn find(
        &self,
        near: &Key,
        wanted: &Labels,
        all: impl FnOnce() -> Set<Key>,
        labels_of: impl Fn(&Key) -> Vec<Labels>,
    ) -> BTreeSet<Key> {
        let mut index = self.0.borrow_mut();
        let index = index.get_or_insert_with(|| Index { stale: all(), ..Index::default() });
        for key in std::mem::take(&mut index.stale) {
            index.file(&key, labels_of(&key).iter().flat_map(|labels| terms(&key, labels)).collect());
        }
        let under_each = terms(near, wanted).map(|term| index.keys.get(&term));
        under_each.min_by_key(|keys| keys.map(BTreeSet::len)).flatten().cloned().unwrap_or_default()
    }
}

impl Index {
    fn file(&mut self, key: &Key, terms: Set<String>) {
        for term in self.terms.swap_remove(key).unwrap_or_default() {
            if self.keys.get_mut(&term).is_some_and(|keys| keys.remove(key) && keys.is_empty()) {
                self.keys.swap_remove(&term);
            }
        }
        for term in &terms {
            self.keys.entry(term.clone()).or_default().insert(key.clone());
        }
        if !terms.is_empty() {
            self.terms.insert(key.clone(), terms);
        }
    }
}

/// One for each label, and one for the namespace as a whole, which is all that an empty selector asks for.
fn terms(key: &Key, labels: &Labels) -> impl Iterator<Item = String> {
    let all = labels.iter().chain([("", "")]);
    all.map(|(name, value)| format!("{}/{}/{name}={value}", key.cluster(), key.namespace()))
}
