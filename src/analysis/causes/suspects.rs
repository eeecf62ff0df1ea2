//! The one mechanism: among the edits of what an object depends on, which made the difference?

use std::sync::Arc;
use std::time::Duration;

use super::Search;
use super::diagnosis::{Basis, Diagnosis, Evidence, Outcome, inferred, recorded};
use crate::analysis::fields::FieldChange;
use crate::analysis::managed_fields::last_written;
use crate::analysis::past::paths::overlap;
use crate::analysis::past::{Edit, Version};
use crate::object::{Key, Time};
use crate::trace::Scope;

/// The edits that one user makes within this time are one release.
const ONE_RELEASE: Duration = Duration::from_secs(60);

/// A program's name may stand for several people, so only the edits of one run of it belong together.
const ONE_COMMAND: Duration = Duration::from_secs(2);

/// How much speaks against an edit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    /// It is a trigger, and so the cause only if nothing else was wrong.
    Trigger,
    /// It changed a field that matters, but the trace cannot show that this did harm.
    Possible,
    /// What is needed was there before it, and not after it.
    Certain,
}

#[derive(Clone)]
struct Suspect {
    /// With only the fields that matter.
    edit: Arc<Edit>,
    weight: Weight,
    reason: &'static str,
}

/// The suspects for one failure.
pub(super) struct Suspects<'a> {
    search: &'a Search<'a>,
    /// When the last state that worked began. Earlier edits are cleared by it.
    pub since: Time,
    /// When the first state that did not work was seen.
    pub until: Time,
    /// The cluster's words for the failure.
    pub message: &'a str,
    found: Vec<Suspect>,
    gaps: Vec<String>,
    /// Whether something that matters changed before the trace began.
    has_hidden: bool,
}

impl<'a> Suspects<'a> {
    pub fn new(search: &'a Search<'a>, since: Time, until: Time, message: &'a str) -> Self {
        Self { search, since, until, message, found: Vec::new(), gaps: Vec::new(), has_hidden: false }
    }

    fn edits(&self, key: &Key) -> Vec<&'a Arc<Edit>> {
        // A pod's times are whole seconds, so what was set up for it may seem to come just after it.
        let is_later = |edit: &&Arc<Edit>| edit.time.since(self.since) > Duration::from_secs(edit.is_creation().into());
        self.search.past.edits_before(key, self.until).take_while(is_later).collect()
    }

    pub fn add(&mut self, edit: &Arc<Edit>, weight: Weight, reason: &'static str) {
        self.found.push(Suspect { edit: edit.clone(), weight, reason });
    }

    /// Declares that `fields` of `key` must be such that `test` holds, where it can be told.
    pub fn needs(
        &mut self,
        key: &Key,
        fields: &[impl AsRef<str>],
        reason: &'static str,
        test: impl Fn(&Version) -> Option<bool>,
    ) {
        self.check_coverage(key);
        for edit in self.edits(key) {
            let Some(narrowed) = narrowed(edit, fields) else { continue };
            let is_shown = edit.fields.is_some() || edit.is_deletion();
            match (test(&edit.before), test(&edit.after)) {
                (_, Some(true)) => return,
                (Some(true), Some(false)) => return self.add(&narrowed, Weight::Certain, reason),
                (None, Some(false)) if edit.before.exists() => {
                    return self.add(&narrowed, if is_shown { Weight::Certain } else { Weight::Possible }, reason);
                }
                (_, None) if edit.after.exists() => self.add(&narrowed, Weight::Possible, reason),
                _ => {}
            }
            if edit.is_creation() {
                return;
            }
        }
    }

    /// Declares that `fields` of `key` matter in a way that cannot be tested. A change that was undone is no suspect.
    pub fn reads(&mut self, key: &Key, fields: &[impl AsRef<str>], weight: Weight, reason: &'static str) {
        self.check_coverage(key);
        self.check_for_earlier_edit(key, fields);
        let edits: Vec<Arc<Edit>> = self.edits(key).into_iter().filter_map(|edit| narrowed(edit, fields)).collect();
        for (age, edit) in edits.iter().enumerate() {
            let stands = |field: &FieldChange| {
                let first = edits[age..]
                    .iter()
                    .rev()
                    .find_map(|it| it.field(&field.path).filter(|_| it.before.object().is_some()));
                !edits[..age].iter().any(|later| later.changes(&field.path))
                    && first.is_none_or(|first| first.from != field.to || first.path != field.path)
            };
            match &edit.fields {
                Some(fields) if !fields.iter().any(stands) => {}
                Some(_) => self.add(edit, weight, reason),
                None => self.add(edit, weight.min(Weight::Possible), reason),
            }
            if edit.is_creation() {
                return;
            }
        }
    }

    /// Declares that the `fields` of `key` are known to differ from when things worked, and finds who last set each by `time`.
    pub fn differ(&mut self, key: &Key, mut fields: Vec<String>, time: Time, weight: Weight, reason: &'static str) {
        for edit in self.search.past.edits_before(key, time) {
            if fields.is_empty() || (edit.is_creation() && edit.time <= self.since + Duration::from_secs(1)) {
                return;
            }
            let Some(narrowed) = narrowed(edit, &fields).filter(|edit| !edit.is_deletion()) else { continue };
            // A write that the trace does not show may be an innocent one after the change.
            let is_shown = edit.fields.is_some() || edit.is_creation();
            if is_shown || self.search.made_new_template(edit) {
                self.add(&narrowed, weight, reason);
                fields.retain(|path| edit.fields.is_some() && !edit.changes(path));
            }
        }
        if !fields.is_empty() && self.since < self.search.past.start() {
            self.hide(format!(
                "{} of {key} changed, but not within the trace; an earlier log would show by whom",
                fields[0]
            ));
        }
    }

    /// Whether any suspect has at least this weight.
    pub fn any(&self, weight: Weight) -> bool {
        self.found.iter().any(|suspect| suspect.weight >= weight)
    }

    pub fn hide(&mut self, gap: String) {
        self.has_hidden = true;
        self.gaps.push(gap);
    }

    fn check_coverage(&mut self, key: &Key) {
        let Search { past, store, .. } = self.search;
        if past.edits(key).is_empty() && !store.knows(key) && !store.covers(&Scope::around(key)) {
            let kinds = key.kind().plural();
            self.gaps.push(format!(
                "the trace shows nothing of {key}; watch {kinds}, or audit them at the level Metadata or above"
            ));
        }
    }

    /// `managedFields` date the last write of each manager, also if that was before the trace.
    fn check_for_earlier_edit(&mut self, key: &Key, fields: &[impl AsRef<str>]) {
        let Search { past, store, .. } = self.search;
        let first = past.at(key, past.start(), store);
        let written = first.object().and_then(|object| last_written(object, fields));
        if written.is_some_and(|time| self.since > Time::EPOCH && time > self.since && time < past.start()) {
            self.hide(format!("{key} was written shortly before the trace began; an earlier log would show how"));
        }
    }

    /// The latest edit that certainly did harm is the cause. Failing that, a sole one that may have. Several that
    /// may have are only listed, since a wrong accusation is worse than none.
    pub fn conclude(mut self) -> Diagnosis {
        self.found.sort_by_key(|suspect| (suspect.weight, suspect.edit.time, suspect.edit.revision));
        let heaviest = self.found.last().map(|suspect| suspect.weight);
        let mut rivals: Vec<&Suspect> = self.found.iter().filter(|it| Some(it.weight) == heaviest).collect();
        rivals.dedup_by_key(|suspect| (suspect.edit.key.clone(), suspect.edit.time));
        let quoted: Vec<&Suspect> = rivals.iter().copied().filter(|it| is_quoted(&it.edit, self.message)).collect();
        let guilty = match (heaviest, rivals.last().copied()) {
            (Some(Weight::Certain), last) => last,
            _ if self.has_hidden => None,
            (Some(Weight::Trigger), last) => last,
            _ if quoted.len() == 1 => Some(quoted[0]),
            (_, last) => last.filter(|last| rivals.iter().all(|other| is_one_act(&other.edit, &last.edit))),
        };
        let others = rivals.iter().filter(|it| guilty.is_none_or(|guilty| !Arc::ptr_eq(&it.edit, &guilty.edit)));
        let suspects = others.filter(|_| heaviest == Some(Weight::Possible)).map(|it| it.edit.clone()).collect();
        let Some(guilty) = guilty else {
            return Diagnosis { suspects, gaps: self.gaps, ..Diagnosis::of(Outcome::Unexplained) };
        };
        let basis = self.basis(guilty);
        Diagnosis {
            suspects,
            ..self.search.behind(&guilty.edit).reached_through(Evidence::Edit(guilty.edit.clone()), basis)
        }
    }

    fn basis(&self, Suspect { edit, weight, reason }: &Suspect) -> Basis {
        let is_named = self.message.split(|it: char| " \"',:".contains(it)).any(|word| word == edit.key.name());
        let is_said = *weight == Weight::Certain && (is_named || is_quoted(edit, self.message));
        if is_said { recorded(reason) } else { inferred(reason) }
    }
}

/// `edit` with only those of its fields that are among `fields`, unless it has none of them.
fn narrowed(edit: &Arc<Edit>, fields: &[impl AsRef<str>]) -> Option<Arc<Edit>> {
    let Some(changed) = &edit.fields else { return Some(edit.clone()) };
    let matters = |change: &&FieldChange| fields.iter().any(|field| overlap(&change.path, field.as_ref()));
    let kept: Vec<FieldChange> = changed.iter().filter(matters).cloned().collect();
    (!kept.is_empty()).then(|| Arc::new(Edit { fields: Some(kept), ..Edit::clone(edit) }))
}

/// Whether `message` has a value that `edit` brought in. A short one may be there by chance.
fn is_quoted(edit: &Edit, message: &str) -> bool {
    edit.fields.iter().flatten().filter_map(|field| field.to.as_str()).any(|it| it.len() > 3 && message.contains(it))
}

fn is_one_act(earlier: &Edit, later: &Edit) -> bool {
    let within = |limit| earlier.writer == later.writer && later.time.since(earlier.time) <= limit;
    match &later.writer {
        // These take one object at a time.
        Some(writer) if matches!(writer.name(), "kubectl-patch" | "kubectl-edit" | "kubectl-set") => {
            earlier.key == later.key && within(ONE_COMMAND)
        }
        Some(writer) => within(if writer.is_user() { ONE_RELEASE } else { ONE_COMMAND }),
        None => (&earlier.key, earlier.time) == (&later.key, later.time),
    }
}
