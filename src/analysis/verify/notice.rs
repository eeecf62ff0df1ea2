//! Findings and symptoms as data. `wording.rs` puts them into words.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::refusals::RefusalEvidence;
use crate::analysis::json::Named;
use crate::analysis::spells::Spell;
use crate::analysis::symptoms::Symptom;
use crate::api::{Action, Write};
use crate::object::{Key, Kind, Labels, Object, Text, Time};
use crate::store::Change;

/// A finding, a symptom, or something that the trace ended too soon to decide. It prints as a sentence.
#[derive(Clone, Debug)]
pub struct Notice {
    /// The object that it is about.
    pub object: Key,
    /// When it began.
    pub from: Time,
    /// `None` if it lasted to the end of the trace.
    pub until: Option<Time>,
    pub(crate) detail: Detail,
    /// The object's, for filters.
    pub(super) labels: Labels,
}

/// What a [`Notice`] says of its object.
#[derive(Clone, Debug)]
pub(crate) enum Detail {
    /// The controller did not make a write that was due.
    Stalled(LateWrite),
    /// Someone wrote a wrong value, and the controller left it.
    Contradicted(LateWrite),
    /// The trace ended before the write was overdue.
    Undecided(LateWrite),
    /// The API server did not let the controller make the write.
    Refused(LateWrite, RefusalEvidence),
    /// The controller was busy with other objects, and this many writes had to wait.
    Throttled {
        longest: LateWrite,
        writes: u64,
    },
    Invariant(BrokenInvariant),
    /// The `text` follows the object's name.
    Symptom {
        r#type: &'static str,
        text: String,
    },
}

/// Writes of one verb and kind that a shadow wanted, and that the real controller did not make in time.
#[derive(Clone, Debug)]
pub(crate) struct LateWrite {
    pub reconciler: &'static str,
    /// The key that was being reconciled.
    pub key: Key,
    /// What was wanted at first. Never empty.
    pub writes: Vec<Write>,
    pub due: Time,
    pub waited: Duration,
    /// The change that made them due, unless a timer or a first list did.
    pub woken_by: Option<Change>,
    /// Whether that change put a wrong value into the very fields that the controller keeps.
    pub is_contradiction: bool,
    /// The reconciler's settings that they depend on, each as `KEY=VALUE`.
    pub assumptions: Vec<String>,
}

/// What is wrong with an object for lack of a [`LateWrite`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Defect {
    Missing,
    NotDeleted,
    /// It should own more objects of this kind.
    TooFew(Kind),
    TooMany(Kind),
    Outdated,
}

/// A change that the API server never allows.
#[derive(Clone, Debug)]
pub(crate) enum BrokenInvariant {
    DeletionUndone,
    NodeChanged { from: Text, to: Text },
    ClusterIpChanged { from: Text, to: Text },
}

impl Notice {
    /// A notice that has not ended.
    pub(super) fn new(object: &Object, from: Time, detail: Detail) -> Self {
        Self { object: object.key().clone(), from, until: None, detail, labels: object.labels().clone() }
    }

    pub(super) fn of_symptom(symptom: &Symptom) -> Self {
        let Spell { key, from, until, trouble, .. } = &symptom.spell;
        let detail = Detail::Symptom { r#type: trouble.sign.name(), text: symptom.detail.clone() };
        Self { object: key.clone(), from: *from, until: *until, detail, labels: symptom.labels() }
    }

    /// Its type, such as `stalled`, as JSON and `--ignore` name it.
    pub fn r#type(&self) -> &'static str {
        match self.detail {
            Detail::Stalled(_) => "stalled",
            Detail::Contradicted(_) => "contradicted",
            Detail::Undecided(_) => "undecided",
            Detail::Refused(..) => "refused",
            Detail::Throttled { .. } => "throttled",
            Detail::Invariant(_) => "invariant",
            Detail::Symptom { r#type, .. } => r#type,
        }
    }

    pub(crate) fn late_write(&self) -> Option<&LateWrite> {
        match &self.detail {
            Detail::Stalled(late)
            | Detail::Contradicted(late)
            | Detail::Undecided(late)
            | Detail::Refused(late, _)
            | Detail::Throttled { longest: late, .. } => Some(late),
            Detail::Invariant(_) | Detail::Symptom { .. } => None,
        }
    }

    /// The reconciler whose real counterpart was late, if one was.
    pub fn reconciler(&self) -> Option<&'static str> {
        self.late_write().map(|late| late.reconciler)
    }
}

impl Serialize for Notice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json {
            r#type: &'static str,
            reconciler: Option<&'static str>,
            object: Named,
            from: Time,
            until: Option<Time>,
            message: String,
        }
        let (r#type, reconciler, object) = (self.r#type(), self.reconciler(), Named::from(&self.object));
        Json { r#type, reconciler, object, from: self.from, until: self.until, message: self.to_string() }
            .serialize(serializer)
    }
}

impl LateWrite {
    /// The object that suffers, and how. Where the real controller may pick among pods or slices, that is their owner.
    pub fn defect(&self) -> (&Key, Defect) {
        let (owner, target) = (&self.key, self.writes[0].key());
        match self.writes[0].action() {
            Action::Create(_) if target.name() == owner.name() => (target, Defect::Missing),
            Action::Create(_) | Action::Generate(_) => (owner, Defect::TooFew(target.kind())),
            Action::Delete(_) if self.writes.len() == 1 && (target == owner || target.kind() != Kind::POD) => {
                (target, Defect::NotDeleted)
            }
            Action::Delete(_) => (owner, Defect::TooMany(target.kind())),
            _ => (target, Defect::Outdated),
        }
    }
}
