//! What a reconciler says about itself.

use std::time::Duration;

use crate::api::Write;
use crate::object::{Cluster, Kind, Object};
use crate::store::Change;

/// A reconciler's name, inputs and outputs. Its [`Mode`](super::Mode) in a replay follows from these.
#[derive(Clone, Debug)]
#[must_use]
pub struct Spec {
    pub(super) name: &'static str,
    pub(super) family: Option<&'static str>,
    /// Of each group, at least one kind must be recorded.
    pub(super) required: Vec<Vec<Kind>>,
    pub(super) optional: Vec<Kind>,
    pub(super) reads_everything: bool,
    pub(super) outputs: Vec<Output>,
    pub(super) mark: Option<fn(&Object) -> bool>,
    pub(super) occasion: Option<fn(&Object) -> bool>,
    pub(super) backoff: (Duration, Duration),
    pub(super) spans_clusters: bool,
    pub(super) tends_derived: bool,
    pub(super) stands_in: bool,
    pub(super) brings: fn(Cluster) -> Vec<Write>,
}

/// Objects or fields that a reconciler owns.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub(super) kind: Kind,
    pub(super) part: Part,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Part {
    Objects { is_own: fn(&Object) -> bool, only_derived: bool },
    Fields(&'static [&'static str]),
}

impl Output {
    /// The objects of `kind` that `is_own` recognises as made by this reconciler.
    pub fn objects(kind: impl Into<Kind>, is_own: fn(&Object) -> bool) -> Self {
        Self { kind: kind.into(), part: Part::Objects { is_own, only_derived: false } }
    }

    /// As [`Output::objects`], for objects that follow from the inputs alone, as Endpoints do.
    /// A replay fills them in when the trace has none.
    pub fn derived(kind: impl Into<Kind>, is_own: fn(&Object) -> bool) -> Self {
        Self { kind: kind.into(), part: Part::Objects { is_own, only_derived: true } }
    }

    /// Fields of other people's objects of `kind`, as JSON pointers such as `/status`.
    pub fn fields(kind: impl Into<Kind>, paths: &'static [&'static str]) -> Self {
        Self { kind: kind.into(), part: Part::Fields(paths) }
    }
}

impl Spec {
    /// A reconciler called `name`, with client-go's back-off: from 5ms up to 1,000s.
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            family: None,
            required: Vec::new(),
            optional: Vec::new(),
            reads_everything: false,
            outputs: Vec::new(),
            mark: None,
            occasion: None,
            backoff: (Duration::from_millis(5), Duration::from_secs(1000)),
            spans_clusters: false,
            tends_derived: false,
            stands_in: false,
            brings: |_| Vec::new(),
        }
    }

    /// Puts it in a family, by whose name several reconcilers are chosen at once.
    pub fn family(self, family: &'static str) -> Self {
        Self { family: Some(family), ..self }
    }

    /// It cannot work without `kind`. The first such kind is the one whose keys it reconciles.
    pub fn reads(self, kind: impl Into<Kind>) -> Self {
        self.reads_any([kind.into()])
    }

    /// It needs at least one of `kinds`.
    pub fn reads_any(mut self, kinds: impl Into<Vec<Kind>>) -> Self {
        self.required.push(kinds.into());
        self
    }

    /// It uses `kind` if the trace has it. See [`View::is_recorded`](super::View::is_recorded).
    pub fn reads_optional(mut self, kind: impl Into<Kind>) -> Self {
        self.optional.push(kind.into());
        self
    }

    /// It uses every kind that the trace has.
    pub fn reads_everything(self) -> Self {
        Self { reads_everything: true, ..self }
    }

    /// It owns, and so also reads, `output`.
    pub fn owns(mut self, output: Output) -> Self {
        self.outputs.push(output);
        self
    }

    /// How to tell that the real program has touched an object. If it left no mark anywhere in a
    /// trace it is not installed there, and there is nothing to shadow.
    ///
    /// By default a mark is an object that it owns, or any object of a kind whose fields it owns.
    pub fn marked_by(self, mark: fn(&Object) -> bool) -> Self {
        Self { mark: Some(mark), ..self }
    }

    /// It has work only if some object passes `occasion`. A replay of a trace that has none can
    /// then skip ahead, though the reconciler drives.
    pub fn called_for_by(self, occasion: fn(&Object) -> bool) -> Self {
        Self { occasion: Some(occasion), ..self }
    }

    /// After a refusal it waits `first`, and then twice as long each time, up to `longest`.
    pub fn backoff(self, first: Duration, longest: Duration) -> Self {
        Self { backoff: (first, longest), ..self }
    }

    /// One instance sees all clusters, and is at home in the first. By default each cluster has its own.
    pub fn spans_clusters(self) -> Self {
        Self { spans_clusters: true, ..self }
    }

    /// In a replay its writes to derived objects are made whatever its mode. The recording knows
    /// nothing of those objects, so nobody else would clean them up.
    pub fn tends_derived(self) -> Self {
        Self { tends_derived: true, ..self }
    }

    /// It is no controller but stands in for the world, as a kubelet does. It never shadows: in a
    /// replay it only tends derived objects. It `brings` the writes that create what it stands
    /// for, which are made unless that kind is recorded.
    pub fn stands_in(self, brings: fn(Cluster) -> Vec<Write>) -> Self {
        Self { stands_in: true, brings, ..self.tends_derived() }
    }

    /// The reconciler's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether a recorded change can only be the real controller's write. `None` if it owns
    /// nothing, so that its writes look like anyone's.
    pub(crate) fn owns_change(&self, change: &Change) -> Option<bool> {
        let is_own = |output: &Output| match (output.part, change.before(), change.after()) {
            _ if output.kind != change.key().kind() => false,
            (Part::Objects { is_own, only_derived }, before, Some(after)) => {
                (only_derived || before.is_none()) && is_own(after)
            }
            (Part::Fields(paths), Some(_), Some(_)) => change.alters_any(paths),
            _ => false,
        };
        (!self.outputs.is_empty()).then(|| self.outputs.iter().any(is_own))
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        self.name == name || self.family == Some(name)
    }

    /// The kinds that it names, the primary one first.
    pub(super) fn kinds(&self) -> impl Iterator<Item = Kind> {
        let outputs = self.outputs.iter().map(|output| output.kind);
        self.required.iter().flatten().chain(&self.optional).copied().chain(outputs)
    }

    pub(super) fn reads_kind(&self, kind: Kind) -> bool {
        self.reads_everything
            || self.required.iter().any(|kinds| kinds.contains(&kind))
            || self.optional.contains(&kind)
            || self.outputs.iter().any(|output| output.kind == kind)
    }

    /// The kinds of which it makes objects, and whether those are only derived.
    pub(super) fn creations(&self) -> impl Iterator<Item = (Kind, bool)> {
        self.outputs.iter().filter_map(|output| match output.part {
            Part::Objects { only_derived, .. } => Some((output.kind, only_derived)),
            Part::Fields(_) => None,
        })
    }

    pub(super) fn is_mark(&self, object: &Object) -> bool {
        let owns = |output: &Output| match output.part {
            _ if output.kind != object.kind() => false,
            Part::Objects { is_own, .. } => is_own(object),
            Part::Fields(_) => true,
        };
        self.mark.map_or_else(|| self.outputs.is_empty() || self.outputs.iter().any(owns), |mark| mark(object))
    }
}
