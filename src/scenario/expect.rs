//! Expectations about objects, and about the last write.

use serde::Deserialize;
use serde_json::Value;

use crate::analysis::counted;
use crate::api::{Reason, Refusal};
use crate::error::{Error, Result};
use crate::object::Object;
use crate::store::Target;

#[derive(Deserialize)]
#[serde(try_from = "Fields")]
pub(super) enum Expectation {
    /// The step before was refused for this reason.
    Refused(Reason),
    Objects(Box<Target>, Check),
}

pub(super) struct Check {
    matches: Option<Value>,
    count: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    object: Option<Target>,
    matches: Option<Value>,
    count: Option<usize>,
    #[serde(default)]
    absent: bool,
    refused: Option<Reason>,
}

impl TryFrom<Fields> for Expectation {
    type Error = &'static str;

    fn try_from(Fields { object, matches, count, absent, refused }: Fields) -> Result<Self, Self::Error> {
        let matches = matches.filter(|pattern| pattern.as_object().is_none_or(|fields| !fields.is_empty()));
        let has_check = matches.is_some() || count.is_some() || absent;
        match (object, refused) {
            (None, Some(reason)) if !has_check => Ok(Self::Refused(reason)),
            (_, Some(_)) => Err("`refused` is about the step before, and stands alone"),
            (None, None) => Err("this expectation names no `object`"),
            (Some(_), None) if !has_check => {
                Err("this expectation expects nothing; add `matches`, `count` or `absent`")
            }
            (Some(_), None) if absent && count.is_some() => Err("`absent` is a count of zero; give only one of them"),
            (Some(object), None) => {
                Ok(Self::Objects(object.into(), Check { matches, count: count.or(absent.then_some(0)) }))
            }
        }
    }
}

pub(super) fn check_refusal(expected: Reason, actual: Option<Refusal>) -> Result<()> {
    match actual {
        Some(refusal) if refusal.reason == expected => Ok(()),
        Some(refusal) => Err(Error::new(format!("expected a refusal as {expected}, but got {refusal}"))),
        None => Err(Error::new(format!("expected a refusal as {expected}, but the step before was accepted"))),
    }
}

impl Check {
    /// With a count, that many of the `found` objects must match. Without, there must be some and all must.
    pub fn check(&self, target: &Target, found: &[&Object]) -> Result<()> {
        let mismatch = |object: &Object| mismatch(self.matches.as_ref()?, &object.tree(), "");
        let mismatches: Vec<String> =
            found.iter().filter_map(|object| Some(format!("{}: {}", object.key(), mismatch(object)?))).collect();
        let matching = found.len() - mismatches.len();
        let message = match self.count {
            Some(count) if count == matching => return Ok(()),
            Some(count) => format!("expected {} for `{target}`, but found {matching}", counted(count as u64, "object")),
            None if found.is_empty() => format!("expected `{target}` to exist"),
            None if mismatches.is_empty() => return Ok(()),
            None => format!("`{target}` does not match"),
        };
        let names = found.iter().map(|object| format!("found {}", object.key()));
        let notes: Vec<String> = if mismatches.is_empty() { names.collect() } else { mismatches };
        Err(notes.into_iter().take(5).fold(Error::new(message), Error::note))
    }
}

/// Where `actual` first departs from `pattern`.
///
/// A map may have more keys than its pattern. A list must have as many items, in any order. Null
/// stands for a field that is absent, and so does an empty list.
fn mismatch(pattern: &Value, actual: &Value, path: &str) -> Option<String> {
    let differs = || format!("{} is {actual}, not {pattern}", if path.is_empty() { "it" } else { &path[1..] });
    match (pattern, actual) {
        (Value::Object(fields), Value::Object(_) | Value::Null) => {
            fields.iter().find_map(|(key, pattern)| mismatch(pattern, &actual[key], &format!("{path}.{key}")))
        }
        (Value::Array(patterns), Value::Null) => (!patterns.is_empty()).then(differs),
        (Value::Array(patterns), Value::Array(items)) => match (&patterns[..], &items[..]) {
            ([pattern], [item]) => mismatch(pattern, item, &format!("{path}[0]")),
            _ => (patterns.len() != items.len() || !pair_up(patterns, items)).then(differs),
        },
        _ => (pattern != actual).then(differs),
    }
}

/// Whether each pattern can have an item of its own: a bipartite matching, by augmenting paths.
fn pair_up(patterns: &[Value], items: &[Value]) -> bool {
    fn place(pattern: usize, fits: &[Vec<usize>], holders: &mut [Option<usize>], tried: &mut [bool]) -> bool {
        fits[pattern].iter().any(|&item| {
            let is_free = !std::mem::replace(&mut tried[item], true)
                && holders[item].is_none_or(|holder| place(holder, fits, holders, tried));
            if is_free {
                holders[item] = Some(pattern);
            }
            is_free
        })
    }
    let fitting = |pattern| (0..items.len()).filter(|item| mismatch(pattern, &items[*item], "").is_none()).collect();
    let fits: Vec<Vec<usize>> = patterns.iter().map(fitting).collect();
    let mut holders = vec![None; items.len()];
    (0..patterns.len()).all(|pattern| place(pattern, &fits, &mut holders, &mut vec![false; items.len()]))
}
