//! Which quirks account for a recorded record that is not the correct one.

use super::merge::Merge;
use super::quirks::Quirks;
use super::records::{Records, differences};
use crate::object::{Kind, Map, Text};

/// What has led to the recorded records.
#[derive(Clone, Copy)]
pub(super) struct History<'a> {
    /// The records before the sources of the `changed` kinds changed.
    pub base: &'a Records,
    pub changed: &'a [Kind],
    /// Whether a correct controller would have written by now.
    pub is_settled: bool,
}

impl History<'_> {
    /// A message for each record and quirk. A quirk is named only if the original would have left
    /// exactly what is `recorded`.
    pub fn explain(self, merge: Merge<'_>, recorded: &Records) -> Vec<String> {
        let mut explained: Map<Text, Quirks> = self.accounts(merge, recorded).collect();
        // Also start from the recorded records: the original may have left them as they are, or had nothing to write
        // while someone else edited them.
        if self.is_settled && self.base != recorded {
            let was_idle = self.outcome(merge, Quirks::ALL) == *self.base;
            let since = History { base: recorded, changed: if was_idle { &[] } else { self.changed }, ..self };
            since
                .accounts(merge, recorded)
                .for_each(|(address, quirks)| _ = explained.entry(address).or_insert(quirks));
        }
        let messages = |(address, quirks): (Text, Quirks)| {
            quirks.iter().map(move |(_, name, effect)| format!("record `{address}` shows the quirk `{name}`: {effect}"))
        };
        explained.into_iter().flat_map(messages).collect()
    }

    fn accounts(self, merge: Merge<'_>, recorded: &Records) -> impl Iterator<Item = (Text, Quirks)> {
        let wrong: Vec<Text> = differences(&self.outcome(merge, Quirks::NONE), recorded).cloned().collect();
        // Many records share a cause, and each set of quirks is tried only once.
        let mut outcomes = Map::<Quirks, Records>::default();
        wrong.into_iter().filter_map(move |address| {
            let found = recorded.get(&address);
            let mut leads_to_it =
                |quirks| outcomes.entry(quirks).or_insert_with(|| self.outcome(merge, quirks)).get(&address) == found;
            let is_evidence = self.is_settled || self.base.get(&address) != found;
            let quirks = (is_evidence && leads_to_it(Quirks::ALL)).then(|| fewest(leads_to_it))?;
            Some((address, quirks))
        })
    }

    fn outcome(self, merge: Merge<'_>, quirks: Quirks) -> Records {
        Merge { quirks, ..merge }.run(self.base, self.changed).records
    }
}

/// Starts from all quirks, and drops each that is not needed.
fn fewest(mut accounts: impl FnMut(Quirks) -> bool) -> Quirks {
    Quirks::ALL.iter().fold(Quirks::ALL, |kept, (quirk, ..)| {
        Some(kept.without(quirk)).filter(|fewer| accounts(*fewer)).unwrap_or(kept)
    })
}
