//! What the search for a cause found.

use std::sync::Arc;

use serde::Serialize;

use crate::analysis::past::Edit;
use crate::analysis::spells::Spell;
use crate::object::{Key, Time};

#[derive(Clone)]
pub(in crate::analysis) struct Diagnosis {
    pub outcome: Outcome,
    /// From the spell towards its cause, which is the last link if one was found.
    pub chain: Vec<Link>,
    /// The acts that only brought the fault out.
    pub triggers: Vec<Arc<Edit>>,
    /// The changes that may be the cause, or a part of it, beside any that is named.
    pub suspects: Vec<Arc<Edit>>,
    /// What the trace would have had to show for the search to get further.
    pub gaps: Vec<String>,
}

/// In the order in which one is preferred as the answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::analysis) enum Outcome {
    /// It is the ordinary course of a start, a rollout or a drain.
    Harmless,
    Unexplained,
    Explained,
}

#[derive(Clone)]
pub(in crate::analysis) struct Link {
    pub fact: Evidence,
    pub basis: Basis,
}

#[derive(Clone)]
pub(in crate::analysis) enum Evidence {
    /// `detail` follows the object's name.
    State {
        object: Key,
        workload: Key,
        detail: String,
        since: Time,
    },
    Edit(Arc<Edit>),
}

/// How it is known that a link caused the one before it.
#[derive(Clone, Copy, Serialize)]
pub(in crate::analysis) struct Basis {
    /// `recorded` if the cluster said so, `inferred` if it follows from what depends on what.
    pub r#type: &'static str,
    pub reason: &'static str,
}

pub(in crate::analysis) const fn recorded(reason: &'static str) -> Basis {
    Basis { r#type: "recorded", reason }
}

pub(in crate::analysis) const fn inferred(reason: &'static str) -> Basis {
    Basis { r#type: "inferred", reason }
}

impl Evidence {
    pub fn of(spell: &Spell) -> Self {
        let (object, workload) = (spell.key.clone(), spell.workload.clone());
        Self::State { object, workload, detail: spell.trouble.detail.clone(), since: spell.from }
    }

    pub fn object(&self) -> &Key {
        match self {
            Self::State { object, .. } => object,
            Self::Edit(edit) => &edit.key,
        }
    }

    pub fn time(&self) -> Time {
        match self {
            Self::State { since, .. } => *since,
            Self::Edit(edit) => edit.time,
        }
    }
}

impl Diagnosis {
    pub fn of(outcome: Outcome) -> Self {
        Self { outcome, chain: Vec::new(), triggers: Vec::new(), suspects: Vec::new(), gaps: Vec::new() }
    }

    /// A diagnosis whose cause is `fact`.
    pub fn caused_by(fact: Evidence, basis: Basis) -> Self {
        Self::of(Outcome::Explained).reached_through(fact, basis)
    }

    pub fn reached_through(mut self, fact: Evidence, basis: Basis) -> Self {
        self.chain.insert(0, Link { fact, basis });
        self
    }

    pub fn is_explained(&self) -> bool {
        self.outcome == Outcome::Explained
    }

    pub fn is_harmless(&self) -> bool {
        self.outcome == Outcome::Harmless
    }

    pub fn cause(&self) -> Option<&Link> {
        self.chain.last().filter(|_| self.is_explained())
    }

    /// The change that is the cause, unless that is a part that stopped.
    pub fn guilty_edit(&self) -> Option<&Arc<Edit>> {
        match &self.cause()?.fact {
            Evidence::Edit(edit) => Some(edit),
            Evidence::State { .. } => None,
        }
    }
}
