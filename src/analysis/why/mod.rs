//! The chain from an object's state back to whoever or whatever caused it.

mod chain;
mod near_misses;
mod notes;

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use chain::Inquiry;
use serde::Serialize;

use super::causes::Basis;
use super::json::named;
use super::past::Edit;
use super::symptoms::Symptoms;
use super::{Clock, Subject};
use crate::display::printable;
use crate::engine::{Observer, Want};
use crate::error::Result;
use crate::object::{Key, Time};
use crate::store::{Change, Store};
use crate::trace::{Event, Fact};

/// Watches a replay as `verify` does, to explain one object at its end.
#[derive(Clone)]
pub(crate) struct Why {
    subject: Subject,
    symptoms: Symptoms,
    /// The subject's, which may be too long ago for [`Symptoms`] to remember.
    deletion: Option<Arc<Edit>>,
}

#[derive(Serialize)]
pub(crate) struct Explanation {
    chain: Vec<Link>,
    /// What else is worth knowing: near misses, warnings, nearby changes.
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Link {
    #[serde(serialize_with = "named")]
    object: Key,
    message: String,
    time: Option<Time>,
    /// How we know that this caused the link before it.
    basis: Option<Basis>,
    /// `cause`, `trigger`, or neither.
    role: Option<&'static str>,
}

impl Observer for Why {
    fn event(&mut self, event: &Event, changes: &[Change], store: &Store) {
        self.symptoms.see(event, changes, store);
        changes.iter().filter(|change| change.before().is_none()).for_each(|change| self.subject.meet(change.key()));
        if !matches!(event.fact, Fact::Refused { .. })
            && let Some(key) = event.fact.key().filter(|key| self.subject.fits(key))
        {
            self.subject.meet(key);
            self.deletion =
                self.symptoms.search(store, event.time).past.edits(key).last().filter(|it| it.is_deletion()).cloned();
        }
    }
}

impl Why {
    pub fn new(subject: Subject, tolerance: Duration) -> Self {
        Self { subject, symptoms: Symptoms::new(tolerance), deletion: None }
    }

    /// Explains the subject's state in `store`, where the real controllers still owe `wants`.
    pub fn explain(&self, store: &Store, wants: &[Want], now: Time, clock: &Clock) -> Result<Explanation> {
        let (mut subject, mut symptoms) = (self.subject.clone(), self.symptoms.clone());
        let over = symptoms.finish(now, store);
        // A user that is refused has symptoms, and no object.
        over.iter().for_each(|symptom| subject.meet(&symptom.spell.key));
        let key = subject.resolve(store)?;
        let inquiry = Inquiry { key, symptoms: &symptoms, search: symptoms.search(store, now), clock };
        let mut explanation = inquiry.explain(over, self.deletion.as_ref());
        explanation.notes.extend(inquiry.notes(&explanation.chain, wants));
        Ok(explanation)
    }
}

impl Explanation {
    pub fn write_text(&self, out: &mut dyn Write, clock: &Clock) -> io::Result<()> {
        for Link { object, message, time, basis, role } in &self.chain {
            let time = time.map(|time| format!(" at {}", clock.show(time))).unwrap_or_default();
            let role = role.map(|role| format!("{role}: ")).unwrap_or_default();
            let line = match basis {
                Some(Basis { r#type, reason }) => format!("  <- {role}{object} {message}{time}  [{type}: {reason}]"),
                None => format!("{object} {message}{time}"),
            };
            writeln!(out, "{}", printable(&line))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {}", printable(note)))
    }
}
