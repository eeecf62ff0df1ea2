//! What a program has drawn at random or read from its clock, and so differs from run to run.

use std::time::Duration;

use serde_json::Value;

use super::is_bookkeeping;
use super::words::{is_uuid, looks_random, possible_time, timestamp, words};
use crate::object::tree::Tree;
use crate::object::{Map, Object, Set, Text, Time};
use crate::scenario::mask::Mask;
use crate::scenario::{Simulation, Testbed};
use crate::trace::{Event, Fact, Origin};

/// Two times that are closer than this are taken to be of one clock, whatever their zones.
const ONE_CLOCK: Duration = Duration::from_secs(36 * 3600);

#[derive(Clone, Default)]
pub(in crate::scenario) struct Drawn {
    /// Each word of the events so far. There are none without a program.
    words: Map<Text, Word>,
    read: usize,
    has_names: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Word {
    /// The scenario or the cluster was the first to write it.
    Given,
    /// The program was.
    Plain,
    /// The program was, and this stands for it.
    Drawn(&'static str),
}

impl Drawn {
    /// Takes in the new events of `simulation`.
    pub fn catch_up(&mut self, simulation: &Simulation, masks: &[Mask]) {
        let Some(clock) = simulation.program_clock else { return };
        let masks = masks.iter().filter(|mask| mask.has_name());
        let place = |mask: &Mask| mask.object.place(simulation.store(), simulation.home()).ok();
        let masks: Vec<_> = masks.filter_map(|mask| Some((&mask.object, place(mask)?))).collect();
        for event in &simulation.events()[self.read..] {
            let Some(object) = event.fact.object() else { continue };
            self.learn_words(event, object, clock);
            let is_named = matches!(event.fact, Fact::Added(_)) && !is_bookkeeping(object.kind());
            if is_named && (self.has_names || is_by_program(event)) {
                let is_masked = masks.iter().any(|(target, place)| target.fits(place, object));
                self.learn_name(object, is_by_program(event), is_masked);
            }
        }
        self.read = simulation.events().len();
    }

    /// `text` with `<clock>`, `<uuid>` and `<random>` in it, if it has any such word.
    pub fn masked(&self, text: &str) -> Option<String> {
        let (mut masked, mut copied) = (String::new(), 0);
        for word in words(if self.words.is_empty() { "" } else { text }) {
            if let Some(Word::Drawn(mask)) = self.words.get(&text[word.clone()]) {
                masked.extend([&text[copied..word.start], mask]);
                copied = word.end;
            }
        }
        (copied > 0).then(|| masked + &text[copied..])
    }

    /// Masks all text and numbers in `tree`, and the keys of its maps.
    pub fn mask(&self, tree: &mut Value) {
        match tree {
            _ if self.words.is_empty() => {}
            Value::String(text) => self.masked(text).into_iter().for_each(|masked| *text = masked),
            Value::Number(number) => self.masked(&number.to_string()).into_iter().for_each(|it| *tree = it.into()),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|value| self.mask(value));
                let rename = |(key, value): (String, Value)| (self.masked(&key).unwrap_or(key), value);
                *fields = std::mem::take(fields).into_iter().map(rename).collect();
            }
            _ => {}
        }
    }

    fn learn_words(&mut self, event: &Event, object: &Object, clock: Time) {
        self.words.entry(object.meta().uid.clone()).or_insert(Word::Given);
        let is_near = |one: Time, other: Time| one.since(other).max(other.since(one)) < ONE_CLOCK;
        // The server stamps a program's writes with the cluster's time, which after a fresh trace is close to its own.
        let is_own =
            |time| !is_near(time, event.time) || (time >= clock.whole_seconds() && time != event.time.whole_seconds());
        let json = object.json();
        for word in words(json).map(|word| &json[word]) {
            self.words.entry(word.into()).or_insert_with(|| match () {
                () if !is_by_program(event) => Word::Given,
                () if is_uuid(word) => Word::Drawn("<uuid>"),
                () if timestamp(word).is_some_and(is_own) => Word::Drawn("<clock>"),
                () if possible_time(word).is_some_and(|time| is_near(time, clock)) => Word::Drawn("<clock>"),
                () => Word::Plain,
            });
        }
    }

    /// A part of a name is random if it looks so, unless the server drew it or it is a template's hash. Those two
    /// are the same in every run, as long as the name before them is.
    fn learn_name(&mut self, object: &Object, is_by_program: bool, is_masked: bool) {
        let (tree, name) = (object.tree(), object.name());
        let labels = tree.at("/metadata/labels").as_object().into_iter().flatten();
        let hashes = labels.filter(|(name, _)| name.ends_with("hash")).filter_map(|(_, hash)| hash.as_str());
        let hashes: Set<&str> = hashes.collect();
        let chosen = tree.at("/metadata/generateName").as_str().map_or(name.len(), str::len);
        let mut follows_random = false;
        for place in words(name) {
            let Some(word) = self.words.get_mut(&name[place.clone()]) else { continue };
            let text = &name[place.clone()];
            let is_new = is_by_program && *word == Word::Plain;
            let is_chosen = is_new && place.start < chosen && !hashes.contains(text);
            if (looks_random(text) && (is_chosen || follows_random)) || (is_masked && place.end == name.len()) {
                *word = Word::Drawn("<random>");
            } else if is_new {
                // It stays as it is in the names that are made from this one.
                *word = Word::Given;
            }
            follows_random |= matches!(word, Word::Drawn(_));
        }
        self.has_names |= follows_random;
    }
}

/// A scenario's steps name no writer, and the reconcilers' writes are derived.
pub(super) fn is_by_program(event: &Event) -> bool {
    event.writer.is_some() && event.origin == Origin::Recorded
}
