//! Collecting what is wrong with an object.

use std::fmt::{Debug, Display};

use super::refusal::Refusal;
use crate::object::{Key, Labels};

/// The errors found so far, worded as the server's are.
#[derive(Default)]
pub(crate) struct FieldErrors(Vec<String>);

impl FieldErrors {
    pub fn required(&mut self, field: impl Display) {
        self.0.push(format!("{field}: Required value"));
    }

    pub fn invalid(&mut self, field: impl Display, value: impl Debug, why: &str) {
        self.0.push(format!("{field}: Invalid value: {value:?}: {why}"));
    }

    pub fn forbidden(&mut self, field: impl Display, why: &str) {
        self.0.push(format!("{field}: Forbidden: {why}"));
    }

    pub fn duplicate(&mut self, field: impl Display, value: impl Debug) {
        self.0.push(format!("{field}: Duplicate value: {value:?}"));
    }

    pub fn immutable(&mut self, field: impl Display, value: impl Debug) {
        self.invalid(field, value, "field is immutable");
    }

    pub fn one_of(&mut self, field: impl Display, value: &str, supported: &[&str]) {
        if !supported.contains(&value) {
            self.0.push(format!("{field}: Unsupported value: {value:?}: supported values: {}", supported.join(", ")));
        }
    }

    pub fn not_negative(&mut self, field: impl Display, value: i64) {
        if value < 0 {
            self.invalid(field, value, "must be greater than or equal to 0");
        }
    }

    pub fn port(&mut self, field: impl Display, value: i32) {
        if !(1..=65535).contains(&value) {
            self.invalid(field, value, "must be between 1 and 65535, inclusive");
        }
    }

    pub fn name(&mut self, field: impl Display, value: &str, format: NameFormat) {
        if value.is_empty() {
            self.required(field);
        } else if !format.allows(value) {
            self.invalid(field, value, format.rule());
        }
    }

    pub fn labels(&mut self, field: impl Display, labels: &Labels) {
        for (key, value) in labels.iter() {
            self.name(&field, key, NameFormat::Qualified);
            if !value.is_empty() {
                self.name(&field, value, NameFormat::LabelValue);
            }
        }
    }

    pub fn into_result(self, key: &Key) -> Result<(), Refusal> {
        match &self.0[..] {
            [] => Ok(()),
            [only] => Err(Refusal::invalid(key, only)),
            several => Err(Refusal::invalid(key, format!("[{}]", several.join(", ")))),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum NameFormat {
    /// Anything that can stand in a URL's path.
    PathSegment,
    Subdomain,
    Label,
    /// A label that begins with a letter.
    ServiceName,
    /// A label value, perhaps behind a subdomain and a slash.
    Qualified,
    LabelValue,
}

impl NameFormat {
    fn allows(self, name: &str) -> bool {
        let is_word = |word: &str, inner: &[u8], edge: fn(&u8) -> bool| {
            let bytes = word.as_bytes();
            bytes.first().is_some_and(edge)
                && bytes.last().is_some_and(edge)
                && bytes.iter().all(|byte| edge(byte) || inner.contains(byte))
        };
        let is_dns_word = |word| is_word(word, b"-", |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        match self {
            Self::PathSegment => name != "." && name != ".." && !name.contains(['/', '%']),
            Self::Subdomain => name.len() <= 253 && name.split('.').all(is_dns_word),
            Self::Label => name.len() <= 63 && is_dns_word(name),
            Self::ServiceName => Self::Label.allows(name) && name.starts_with(|first: char| first.is_ascii_lowercase()),
            Self::LabelValue => name.len() <= 63 && is_word(name, b"-_.", u8::is_ascii_alphanumeric),
            Self::Qualified => match name.split_once('/') {
                Some((prefix, name)) => Self::Subdomain.allows(prefix) && Self::LabelValue.allows(name),
                None => Self::LabelValue.allows(name),
            },
        }
    }

    fn rule(self) -> &'static str {
        match self {
            Self::PathSegment => "may not be '.' or '..', or contain '/' or '%'",
            Self::Subdomain => {
                "must be up to 253 lower-case letters, digits, '-' and '.', with neither of these at an end"
            }
            Self::Label => "must be up to 63 lower-case letters, digits and '-', with no '-' at an end",
            Self::ServiceName => "must be up to 63 lower-case letters, digits and '-', and begin with a letter",
            Self::Qualified => "must be up to 63 letters, digits, '-', '_' and '.', perhaps behind a DNS name and '/'",
            Self::LabelValue => "must be up to 63 letters, digits, '-', '_' and '.', with none of these at an end",
        }
    }
}
