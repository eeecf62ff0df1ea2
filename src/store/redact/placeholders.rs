//! What stands in place of a hidden value.

use sha2::{Digest, Sha256};

use crate::object::{Key, Map};

/// Where a hidden value was.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    /// In one object, under `name` in a `field` such as `data`.
    Entry { object: &'a Key, field: &'a str, name: &'a str },
    /// In an environment variable or a header. Pod templates are compared, so its placeholder is the same in every object.
    Variable,
    /// In a text that quotes a Secret, which may be part of a pod template too.
    Quotation,
}

impl Place<'_> {
    /// `hash`, fed with what tells this place from others.
    pub fn hashed(self, hash: Sha256) -> Sha256 {
        let parts = match self {
            Self::Entry { object, field, name } => [&object.to_string(), field, name].map(String::from).to_vec(),
            Self::Variable => vec!["variable".into()],
            Self::Quotation => vec!["quotation".into()],
        };
        parts.iter().fold(hash, |hash, part| hash.chain_update(part).chain_update([0xff]))
    }
}

/// Whether `text` stands in place of a value of a ConfigMap or Secret.
pub(crate) fn is_placeholder(text: &str) -> bool {
    text.starts_with("<hidden ")
}

pub(super) trait Placeholders {
    fn placeholder(&mut self, place: Place<'_>, value: &str) -> String;
}

/// Numbers the values of each place in the order of their appearance.
///
/// A hash would let anybody try guesses. Numbers that ran across places would show that a password is the user's name.
#[derive(Default)]
pub(super) struct Numbers {
    of_values: Map<Fingerprint, u64>,
    /// How many values each place has had.
    counts: Map<Fingerprint, u64>,
}

type Fingerprint = [u8; 32];

impl Numbers {
    fn number(&mut self, place: Place<'_>, value: &str) -> u64 {
        let place = place.hashed(Sha256::new());
        *self.of_values.entry(place.clone().chain_update(value).finalize().into()).or_insert_with(|| {
            let count = self.counts.entry(place.finalize().into()).or_default();
            *count += 1;
            *count
        })
    }
}

impl Placeholders for Numbers {
    fn placeholder(&mut self, place: Place<'_>, value: &str) -> String {
        let number = self.number(place, value);
        match place {
            Place::Entry { .. } => format!("<hidden {number}>"),
            Place::Variable => format!("redacted-{number}"),
            Place::Quotation => format!("<hidden {number}: it quotes a Secret>"),
        }
    }
}
