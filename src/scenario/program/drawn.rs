//! What a program has drawn at random or read from its clock, and so differs from run to run.

use std::ops::Range;
use std::time::Duration;

use serde_json::Value;

use crate::object::tree::Tree;
use crate::object::{Map, Object, Set, Text, Time};
use crate::trace::{Event, Fact, Origin};

/// A time that is further than this from the cluster's is of another clock.
const OWN_CLOCK: Duration = Duration::from_secs(24 * 3600);

/// What Kubernetes' libraries draw names from.
const NAME_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";

const UUID_SHAPE: &str = "ffffffff-ffff-ffff-ffff-ffffffffffff";
const TIME_SHAPE: &str = "9999-99-99T99:99:99";

#[derive(Clone, Default)]
pub(in crate::scenario) struct Drawn {
    /// Each word that has been seen, and what stands for it if the program was the first to write it.
    words: Map<Text, Option<&'static str>>,
    /// How many events have been looked at, and how many of those have been read.
    seen: usize,
    read: usize,
    has_names: bool,
}

impl Drawn {
    /// Takes in the new ones of a run's `events`. A run without a program costs nothing.
    pub fn catch_up(&mut self, events: &[Event]) {
        if self.read > 0 || events[self.seen..].iter().any(is_by_program) {
            events[self.read..].iter().for_each(|event| self.learn(event));
            self.read = events.len();
        }
        self.seen = events.len();
    }

    /// Whether a program has written anything.
    fn has_program(&self) -> bool {
        self.read > 0
    }

    /// `text` with `<clock>`, `<uuid>` and `<random>` in it, if it has any such word.
    pub fn masked(&self, text: &str) -> Option<String> {
        let (mut masked, mut copied) = (String::new(), 0);
        for word in words(if self.has_program() { text } else { "" }) {
            if let Some(Some(mask)) = self.words.get(&text[word.clone()]) {
                masked.extend([&text[copied..word.start], mask]);
                copied = word.end;
            }
        }
        (copied > 0).then(|| masked + &text[copied..])
    }

    /// Masks all text in `tree`, and the keys of its maps.
    pub fn mask(&self, tree: &mut Value) {
        match tree {
            _ if !self.has_program() => {}
            Value::String(text) => self.masked(text).into_iter().for_each(|masked| *text = masked),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|value| self.mask(value));
                let rename = |(key, value): (String, Value)| (self.masked(&key).unwrap_or(key), value);
                *fields = std::mem::take(fields).into_iter().map(rename).collect();
            }
            _ => {}
        }
    }

    fn learn(&mut self, event: &Event) {
        let Some(object) = event.fact.object() else { return };
        self.words.entry(object.meta().uid.clone()).or_default();
        if matches!(event.fact, Fact::Added(_)) && (self.has_names || is_by_program(event)) {
            self.learn_name(object, is_by_program(event));
        }
        let json = object.json();
        for word in words(json).map(|word| &json[word]) {
            if self.words.contains_key(word) {
                continue;
            }
            let mask = match () {
                () if !is_by_program(event) => None,
                () if has_shape(word, UUID_SHAPE) => Some("<uuid>"),
                () if has_shape(word, TIME_SHAPE) && !is_near(word, event.time) => Some("<clock>"),
                () => None,
            };
            self.words.insert(word.into(), mask);
        }
    }

    /// A part of a name is random if it looks so, unless the server drew it or it is a template's hash. Those two
    /// are the same in every run, as long as the name before them is.
    fn learn_name(&mut self, object: &Object, is_by_program: bool) {
        let tree = object.tree();
        let labels = tree.at("/metadata/labels").as_object().into_iter().flatten();
        let hashes = labels.filter(|(name, _)| name.ends_with("hash")).filter_map(|(_, hash)| hash.as_str());
        let hashes: Set<&str> = hashes.collect();
        let chosen = Some(tree.text("/metadata/generateName").len()).filter(|length| *length > 0).unwrap_or(usize::MAX);
        let (name, mut follows_random) = (object.name(), false);
        for place in words(name) {
            let word = &name[place.clone()];
            let is_chosen = is_by_program && place.start < chosen && !hashes.contains(word);
            if looks_random(word) && (is_chosen || follows_random) {
                self.words.entry(word.into()).or_insert(Some("<random>"));
            }
            follows_random |= self.words.get(word).is_some_and(Option::is_some);
        }
        self.has_names |= follows_random;
    }
}

/// A scenario's steps name no writer, and the reconcilers' writes are derived.
pub(super) fn is_by_program(event: &Event) -> bool {
    event.writer.is_some() && event.origin == Origin::Recorded
}

/// The UUIDs, the times, and the runs of letters and digits in `text`.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(|letter: char| letter.is_ascii_alphanumeric())?;
        let rest = &text[start..];
        let length = |is_part: fn(char) -> bool| rest.find(|letter| !is_part(letter)).unwrap_or(rest.len());
        end = start
            + match () {
                () if has_shape(rest, UUID_SHAPE) => UUID_SHAPE.len(),
                () if has_shape(rest, TIME_SHAPE) => length(|it| it.is_ascii_digit() || "TZ:.+-".contains(it)),
                () => length(|letter| letter.is_ascii_alphanumeric()),
            };
        Some(start..end)
    })
}

/// Whether `text` begins as `shape` does, in which `9` is any digit and `f` any hexadecimal one.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| match wanted {
        b'9' => byte.is_ascii_digit(),
        b'f' => byte.is_ascii_hexdigit(),
        _ => byte == wanted,
    };
    text.len() >= shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

/// The zone, which Python often leaves out, makes no difference at this distance.
fn is_near(time: &str, now: Time) -> bool {
    let time = format!("{}Z", &time[..TIME_SHAPE.len()]).parse::<Time>();
    time.is_ok_and(|time| time.since(now).max(now.since(time)) < OWN_CLOCK)
}

/// Whatever is drawn from one of these alphabets passes, so that no draw slips through by chance.
fn looks_random(word: &str) -> bool {
    let is_from = |alphabet: &str| word.chars().all(|letter| alphabet.contains(letter));
    word.len() >= 5 && (is_from("0123456789abcdef") || is_from(NAME_ALPHABET))
}
