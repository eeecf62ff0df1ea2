//! Collecting what is wrong with an object.

use std::fmt::{Debug, Display};

use super::refusal::Refusal;
use crate::display::shortened;
use crate::object::{Key, Labels, NameFormat, Place, Set};

/// Limits on a refusal, so that it stays small however bad the object is.
const MAX_ERRORS: usize = 1000;
const MAX_COMPLAINT: usize = 2000;

/// The errors found so far, each a field and a complaint, worded as the server's are.
#[derive(Default)]
pub(crate) struct FieldErrors(Set<(String, String)>);

impl FieldErrors {
    pub fn add(&mut self, field: impl Display, complaint: impl Display) {
        if self.0.len() < MAX_ERRORS {
            let [field, complaint] = [field.to_string(), complaint.to_string()].map(|it| shortened(it, MAX_COMPLAINT));
            self.0.insert((if field.is_empty() { "<nil>".into() } else { field }, complaint));
        }
    }

    pub fn required(&mut self, field: impl Display) {
        self.add(field, "Required value");
    }

    pub fn required_because(&mut self, field: impl Display, why: impl Display) {
        self.add(field, format_args!("Required value: {why}"));
    }

    pub fn invalid(&mut self, field: impl Display, value: impl Debug, why: &str) {
        self.add(field, format_args!("Invalid value: {value:?}: {why}"));
    }

    /// As [`FieldErrors::invalid`], for the value that is at `place`.
    pub fn invalid_at(&mut self, place: Place<'_, '_>, why: impl Display) {
        let value = shortened(place.value.to_string(), MAX_COMPLAINT / 2);
        self.add(place, format_args!("Invalid value: {value}: {why}"));
    }

    pub fn forbidden(&mut self, field: impl Display, why: &str) {
        self.add(field, format_args!("Forbidden: {why}"));
    }

    pub fn duplicate(&mut self, field: impl Display, value: impl Debug) {
        self.add(field, format_args!("Duplicate value: {value:?}"));
    }

    pub fn too_long(&mut self, field: impl Display, limit: impl Display) {
        self.add(field, format_args!("Too long: may not be more than {limit} bytes"));
    }

    pub fn immutable(&mut self, field: impl Display, value: impl Debug) {
        self.invalid(field, value, "field is immutable");
    }

    /// Each of the `fields` of `place` must be as it `was`.
    pub fn kept(&mut self, place: Place<'_, '_>, was: Place<'_, '_>, fields: &[&str]) {
        for field in fields.iter().filter(|field| place.get(field).value != was.get(field).value) {
            self.invalid_at(place.get(field), "field is immutable");
        }
    }

    pub fn one_of(&mut self, field: impl Display, value: &str, supported: &[impl AsRef<str>]) {
        if !supported.iter().any(|choice| choice.as_ref() == value) {
            let choices: Vec<String> = supported.iter().map(|choice| format!("{:?}", choice.as_ref())).collect();
            self.add(field, format_args!("Unsupported value: {value:?}: supported values: {}", choices.join(", ")));
        }
    }

    pub fn not_negative(&mut self, field: impl Display, value: i64) {
        if value < 0 {
            self.invalid(field, value, "must be greater than or equal to 0");
        }
    }

    pub fn port(&mut self, field: impl Display, value: impl Into<i64>) {
        let value = value.into();
        if !(1..=65535).contains(&value) {
            self.invalid(field, value, "must be between 1 and 65535, inclusive");
        }
    }

    pub fn name(&mut self, field: impl Display, value: &str, format: NameFormat) {
        if value.is_empty() {
            self.required(field);
        } else {
            format.faults(value).iter().for_each(|fault| self.invalid(&field, value, fault));
        }
    }

    /// As [`FieldErrors::name`], for one that may be left out.
    pub fn optional_name(&mut self, place: Place<'_, '_>, format: NameFormat) {
        if !place.text().is_empty() {
            self.name(place, place.text(), format);
        }
    }

    pub fn labels(&mut self, field: impl Display, labels: &Labels) {
        labels.iter().for_each(|(key, value)| self.label(&field, key, value));
    }

    /// As [`FieldErrors::labels`], for the map at `place`.
    pub fn labels_at(&mut self, field: impl Display, place: Place<'_, '_>) {
        place.entries().for_each(|(key, value)| self.label(&field, key, value.text()));
    }

    fn label(&mut self, field: impl Display, key: &str, value: &str) {
        self.name(&field, key, NameFormat::Qualified);
        if !value.is_empty() {
            self.name(&field, value, NameFormat::LabelValue);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(field, complaint)| (field.as_str(), complaint.as_str()))
    }

    pub fn extend(&mut self, others: &Self) {
        others.iter().for_each(|(field, complaint)| self.add(field, complaint));
    }

    /// Drops the errors within `part` that an `accepted` object has within its `own_part`.
    pub fn forgive(&mut self, part: &str, accepted: &Self, own_part: &str) {
        for (field, complaint) in accepted.iter() {
            if let Some(rest) = field.strip_prefix(own_part) {
                self.0.shift_remove(&(format!("{part}{rest}"), complaint.to_owned()));
            }
        }
    }

    pub fn into_result(self, key: &Key) -> Result<(), Refusal> {
        if self.is_empty() { Ok(()) } else { Err(Refusal::of_fields(key, self.0.into_iter().collect())) }
    }
}
