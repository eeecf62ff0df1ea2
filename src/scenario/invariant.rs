//! Conditions that must hold after every event.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Testbed;
use super::condition::Condition;
use super::recent::last_events;
use super::target::{Home, Target};
use crate::error::{Error, Result};
use crate::expression::Expression;
use crate::object::{Cluster, Key, Object, Span};
use crate::store::{Change, Store};

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Fields")]
#[schemars(!try_from, with = "Fields")]
pub(crate) struct Invariant {
    name: String,
    object: Option<Target>,
    condition: Condition,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Fields {
    /// What must always be so, in a sentence.
    name: String,
    /// The objects of each of which it must be true.
    object: Option<Target>,
    /// A CEL expression. The object is `self`, and its version before a change is `oldSelf`.
    #[schemars(with = "String")]
    cel: Expression,
    /// Lists of other objects, by the names that `cel` knows them by.
    #[serde(default)]
    with: BTreeMap<String, Target>,
}

impl TryFrom<Fields> for Invariant {
    type Error = String;

    fn try_from(Fields { name, object, cel, with }: Fields) -> Result<Self, String> {
        Ok(Self { name, condition: Condition::new(cel, with, object.is_some())?, object })
    }
}

impl Invariant {
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.object.iter().chain(self.condition.targets())
    }
}

/// Folds a testbed's events again, one at a time, to see the states between two steps.
#[derive(Clone, Default)]
pub(crate) struct Monitor<'a> {
    watched: Vec<Watched<'a>>,
    store: Store,
    folded: usize,
}

#[derive(Clone)]
struct Watched<'a> {
    invariant: &'a Invariant,
    /// Where the file states it.
    place: String,
    cluster: Cluster,
    namespace: String,
    is_real: bool,
    was_evaluated: bool,
}

impl<'a> Monitor<'a> {
    /// Checks `invariant` now, and from now on.
    pub fn add(&mut self, invariant: &'a Invariant, place: String, testbed: &dyn Testbed) -> Result<()> {
        self.catch_up(testbed)?;
        (self.store, self.folded) = (testbed.store().clone(), testbed.events().len());
        let Home { cluster, namespace, is_real } = testbed.home();
        let mut watched =
            Watched { invariant, place, cluster, namespace: namespace.into(), is_real, was_evaluated: false };
        watched.check(&self.store, None).map_err(|error| error.at(&watched.place))?;
        self.watched.push(watched);
        Ok(())
    }

    pub fn catch_up(&mut self, testbed: &dyn Testbed) -> Result<()> {
        let events = testbed.events();
        while let Some(event) = events.get(self.folded).filter(|_| !self.watched.is_empty()) {
            self.folded += 1;
            for change in self.store.apply(event) {
                for watched in &mut self.watched {
                    watched.check(&self.store, Some(&change)).map_err(|error| {
                        let time = Span(event.time.since(events[0].time));
                        error
                            .note(format!("this was at T+{time}, right after an event on {}", change.key()))
                            .note(last_events(&events[..self.folded], change.key()))
                            .at(&watched.place)
                    })?;
                }
            }
        }
        Ok(())
    }

    /// An invariant with a misspelt name in it would hold for ever.
    pub fn finish(&self) -> Result<()> {
        for watched @ Watched { invariant, place, .. } in &self.watched {
            for target in invariant.targets() {
                target.place(&self.store, watched.home()).map_err(|error| error.at(place))?;
            }
            if let Some(target) = invariant.object.as_ref().filter(|_| !watched.was_evaluated) {
                let verb = if invariant.condition.is_about_changes() { "changed" } else { "existed" };
                let error = Error::new(format!("the invariant `{}` was never checked", invariant.name));
                return Err(error.note(format!("nothing that matches `{target}` ever {verb}")).at(place));
            }
        }
        Ok(())
    }
}

impl Watched<'_> {
    fn home(&self) -> Home<'_> {
        Home { cluster: self.cluster, namespace: &self.namespace, is_real: self.is_real }
    }

    /// Evaluates what `change` can have broken, or without one everything.
    fn check(&mut self, store: &Store, change: Option<&Change>) -> Result<()> {
        let Invariant { name, object: target, condition } = self.invariant;
        let home = self.home();
        // A custom kind is unknown until its first object is there.
        let find = |target: &Target| target.find(store, home).unwrap_or_default();
        let is_touched = |target: &Target| {
            let fits = |place: Key, change: &Change| change.versions().any(|version| target.fits(&place, version));
            change.is_none_or(|change| target.place(store, home).is_ok_and(|place| fits(place, change)))
        };
        let lists_changed = change.is_none() || condition.targets().any(is_touched);
        if !lists_changed && !target.as_ref().is_some_and(is_touched) {
            return Ok(());
        }

        let own_change = |object: &Object| change.filter(|change| change.key() == object.key());
        let is_due = |object: &&Object| match own_change(object) {
            change if condition.is_about_changes() => change.and_then(Change::before).is_some(),
            change => change.is_some() || lists_changed,
        };
        let candidates = |target: &Target| match change.filter(|_| !lists_changed || condition.is_about_changes()) {
            Some(change) => target.find_at(change.key(), store, home).unwrap_or_default(),
            None => find(target),
        };
        let subjects: Vec<Option<&Object>> = target
            .as_ref()
            .map_or(vec![None], |target| candidates(target).into_iter().filter(is_due).map(Some).collect());
        if subjects.is_empty() {
            return Ok(());
        }
        let bound = condition.bind(|target| Ok(find(target)))?;
        for &subject in &subjects {
            if let Some(why) = bound.violation(subject, subject.and_then(own_change).and_then(Change::before))? {
                let whose = subject.map(|object| format!("{}: ", object.key())).unwrap_or_default();
                return Err(Error::new(format!("the invariant `{name}` is broken")).note(whose + &why));
            }
        }
        self.was_evaluated = true;
        Ok(())
    }
}
