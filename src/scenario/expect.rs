//! Expectations about objects, and about the last write.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Testbed;
use super::condition::Condition;
use super::pattern::{is_vacuous, mismatch};
use super::recent::last_events;
use super::schema::choices;
use super::target::Target;
use crate::analysis::counted;
use crate::api::{Reason, Refusal};
use crate::error::{Error, Result};
use crate::expression::Expression;
use crate::kinds;
use crate::kinds::remove_implicit_fields;
use crate::object::{Key, Object};
use crate::store::Query;

/// How many objects a failure tells of.
const MAX_LISTED: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Fields")]
#[schemars(!try_from, with = "Fields")]
pub(crate) enum Expectation {
    /// The step before was refused for this reason.
    Refused(Reason),
    State(Box<Check>),
}

pub(crate) struct Check {
    object: Option<Target>,
    matches: Option<Value>,
    condition: Option<Condition>,
    healthy: Option<bool>,
    count: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Fields {
    /// The objects that are checked. Without `count` there must be some, and all must pass.
    object: Option<Target>,
    /// A partial object. A list matches one of the same length in any order, and null an absent field.
    matches: Option<Value>,
    /// A CEL expression that must be true. The object is `self`.
    #[schemars(with = "Option<String>")]
    cel: Option<Expression>,
    /// Lists of other objects, by the names that `cel` knows them by.
    #[serde(default)]
    with: BTreeMap<String, Target>,
    /// Whether it has none of the troubles that `verify` reports, such as a lack of pods or of endpoints.
    healthy: Option<bool>,
    /// Exactly this many of the objects pass.
    count: Option<usize>,
    /// None of the objects passes, or there is none.
    #[serde(default)]
    absent: bool,
    /// The server refused the step before, for this reason.
    #[serde(default)]
    #[schemars(schema_with = "choices::<Reason>")]
    refused: Option<Reason>,
}

impl TryFrom<Fields> for Expectation {
    type Error = String;

    fn try_from(
        Fields { object, matches, cel, with, healthy, count, absent, refused }: Fields,
    ) -> Result<Self, String> {
        if cel.is_none() && !with.is_empty() {
            return Err("`with` is for `cel`, and there is none".into());
        }
        let condition = cel.map(|cel| Condition::new(cel, with, object.is_some())).transpose()?;
        let is_about_objects = matches.is_some() || healthy.is_some() || count.is_some() || absent;
        let has_check = is_about_objects || condition.is_some();
        let problem = match refused {
            Some(reason) if object.is_none() && !has_check => return Ok(Self::Refused(reason)),
            Some(_) => "`refused` is about the step before, and stands alone",
            None if !has_check => {
                "this expectation expects nothing; add `matches`, `cel`, `count`, `healthy` or `absent`"
            }
            None if object.is_none() && is_about_objects => "this expectation names no `object`",
            None if matches.as_ref().is_some_and(is_vacuous) => {
                "this `matches` expects nothing, as an empty map fits anything; an absent field is written as null"
            }
            None if absent && count.is_some() => "`absent` is a count of zero; give only one of them",
            None if condition.as_ref().is_some_and(Condition::is_about_changes) => "only an invariant has `oldSelf`",
            None => {
                let count = count.or(absent.then_some(0));
                return Ok(Self::State(Box::new(Check { object, matches, condition, healthy, count })));
            }
        };
        Err(problem.into())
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
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.object.iter().chain(self.condition.iter().flat_map(Condition::targets))
    }

    /// With a count, that many of the objects must pass. Without, there must be some and all must.
    pub fn check(&self, testbed: &dyn Testbed) -> Result<()> {
        let find = |target: &Target| target.find(testbed.store(), testbed.home());
        let condition = self.condition.as_ref().map(|condition| condition.bind(find)).transpose()?;
        let violation = |object| condition.as_ref().map_or(Ok(None), |condition| condition.violation(object, None));
        let Some(target) = &self.object else { return violation(None)?.map(Error::new).map_or(Ok(()), Err) };

        let (mut passing, mut failing) = (Vec::new(), Vec::new());
        for object in find(target)? {
            let with_events = |error| with_last_events(error, testbed, object.key());
            let health = self.healthy.map(|healthy| other_health(object, healthy, testbed)).transpose()?.flatten();
            match self.matches.as_ref().and_then(|pattern| mismatch_of(pattern, object)).or(health) {
                Some(why) => failing.push((object, why)),
                None => match violation(Some(object)).map_err(with_events)? {
                    Some(why) => failing.push((object, why)),
                    None => passing.push((object, "counts".to_owned())),
                },
            }
        }
        let (message, culprits) = match self.count {
            Some(count) if count == passing.len() => return Ok(()),
            Some(count) => (
                format!("expected {} for `{target}`, but found {}", counted(count as u64, "object"), passing.len()),
                if count < passing.len() || failing.is_empty() { passing } else { failing },
            ),
            None if !failing.is_empty() => (format!("`{target}` does not match"), failing),
            None if passing.is_empty() => (format!("expected `{target}` to exist"), passing),
            None => return Ok(()),
        };
        let Some((first, _)) = culprits.first() else { return explain_absence(Error::new(message), target, testbed) };
        let notes = culprits.iter().take(MAX_LISTED).map(|(object, why)| format!("{}: {why}", object.key()));
        Err(with_last_events(notes.fold(Error::new(message), Error::note), testbed, first.key()))
    }
}

/// A pattern may spell out the implicit fields or not. Otherwise a token volume would make every list of volumes too long.
fn mismatch_of(pattern: &Value, object: &Object) -> Option<String> {
    let mut tree = object.tree();
    let why = mismatch(pattern, &tree, "")?;
    remove_implicit_fields(object.kind(), &mut tree, &[]);
    mismatch(pattern, &tree, "").and(Some(why))
}

/// How `object` is doing, unless that is as `healthy` says. A deadline that may yet be met is no trouble.
fn other_health(object: &Object, healthy: bool, testbed: &dyn Testbed) -> Result<Option<String>> {
    let troubles = kinds::troubles(object, testbed.store()).ok_or_else(|| {
        Error::new(format!("nothing tells whether {} is healthy", object.key()))
            .help("check it with `matches` or `cel`")
    })?;
    Ok(match troubles.into_iter().find(|trouble| trouble.due.is_none_or(|due| due < testbed.now())) {
        Some(trouble) => healthy.then_some(trouble.detail),
        None => (!healthy).then(|| "is healthy".into()),
    })
}

/// Tells what there is of the kind instead, and what became of the last object that fitted.
fn explain_absence(error: Error, target: &Target, testbed: &dyn Testbed) -> Result<()> {
    let place = target.place(testbed.store(), testbed.home())?;
    let others = testbed.store().select(place.cluster(), place.kind(), Query::All);
    let names: Vec<String> = others.iter().take(MAX_LISTED).map(|object| object.key().path()).collect();
    let error = error.note(match others.len() - names.len() {
        _ if names.is_empty() => format!("there are no {}", place.kind().plural()),
        0 => format!("the {} are {}", place.kind().plural(), names.join(", ")),
        more => format!("the {} are {} and {more} more", place.kind().plural(), names.join(", ")),
    });
    let mut versions = testbed.events().iter().rev().filter_map(|event| event.fact.object());
    Err(match versions.find(|object| target.fits(&place, object)).map(Object::key) {
        Some(key) => with_last_events(error, testbed, key),
        None => error,
    })
}

fn with_last_events(error: Error, testbed: &dyn Testbed, key: &Key) -> Error {
    error.note(last_events(testbed.events(), key))
}
