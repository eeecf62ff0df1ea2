//! A store as the facts that would rebuild it.

use super::Store;
use crate::trace::Fact;

impl Store {
    /// Whether any fact has told of a list or a gap.
    pub(crate) fn has_coverage(&self) -> bool {
        self.coverage.marks().next().is_some()
    }

    /// The fewest facts that lead an empty store to know what this one does.
    pub(crate) fn restate(&self) -> Vec<Fact> {
        let entries = self.objects().filter_map(|object| self.entry(object.key()));
        let mut facts: Vec<_> = entries.map(|entry| (entry.revision, Fact::Added(entry.object.clone()))).collect();
        facts.extend(self.coverage.marks().map(|(scope, mark)| {
            (mark.revision, if mark.listed { Fact::Listed(scope.clone()) } else { Fact::Gap(scope.clone()) })
        }));
        // An object that was seen after a gap began is known, so the order matters.
        facts.sort_by_key(|(revision, _)| *revision);
        facts.into_iter().map(|(_, fact)| fact).chain(self.unknown.iter().cloned().map(Fact::Unknown)).collect()
    }
}
