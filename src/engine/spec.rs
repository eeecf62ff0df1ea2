//! What a reconciler says about itself.

use std::time::Duration;

use super::{Queue, View};
use crate::api::Write;
use crate::object::{Cluster, Key, Kind, Object, Resource};
use crate::store::Change;

/// A reconciler's name, inputs and outputs. Its [`Mode`](super::Mode) in a replay follows from these.
#[derive(Clone, Debug)]
#[must_use]
pub struct Spec {
    pub(super) name: &'static str,
    pub(super) component: &'static str,
    pub(super) family: Option<&'static str>,
    /// Of each group, at least one kind must be recorded.
    pub(super) required: Vec<Vec<Kind>>,
    pub(super) optional: Vec<Kind>,
    pub(super) reads_everything: bool,
    pub(super) outputs: Vec<Output>,
    is_foreign: fn(&Change) -> bool,
    watches: Vec<(Kind, KeysFor)>,
    pub(super) mark: Option<fn(&Object) -> bool>,
    pub(super) called_for_by: Option<fn(&Object) -> bool>,
    pub(super) backoff: (Duration, Duration),
    pub(super) spans_clusters: bool,
    pub(super) tends_derived: bool,
    pub(super) stands_in: bool,
    /// Whether objects of a kind bear on nothing that it writes outside their namespace.
    pub(super) keeps_apart: fn(Kind) -> bool,
    pub(super) brings: fn(Cluster) -> Vec<Write>,
}

/// Maps an object to the keys that depend on it.
type KeysFor = fn(&Object, &View<'_>) -> Vec<Key>;

/// Objects or fields that a reconciler owns. A kind alone stands for those of its objects whose controller is of
/// the reconciler's primary kind.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub(super) kind: Kind,
    pub(super) part: Part,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Part {
    Objects {
        is_own: fn(&Object) -> bool,
        only_derived: bool,
    },
    /// The objects whose controller is of the primary kind.
    Dependents,
    Fields(&'static [&'static str]),
}

impl From<Kind> for Output {
    fn from(kind: Kind) -> Self {
        Self { kind, part: Part::Dependents }
    }
}

impl<T> From<Resource<T>> for Output {
    fn from(resource: Resource<T>) -> Self {
        Kind::from(resource).into()
    }
}

impl Part {
    pub fn is_derived(self) -> bool {
        matches!(self, Self::Objects { only_derived: true, .. })
    }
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
            component: name,
            family: None,
            required: Vec::new(),
            optional: Vec::new(),
            reads_everything: false,
            outputs: Vec::new(),
            is_foreign: |_| false,
            watches: Vec::new(),
            mark: None,
            called_for_by: None,
            backoff: (Duration::from_millis(5), Duration::from_secs(1000)),
            spans_clusters: false,
            tends_derived: false,
            stands_in: false,
            keeps_apart: |_| false,
            brings: |_| Vec::new(),
        }
    }

    /// Puts it in a family, by whose name several reconcilers are chosen at once.
    pub fn family(self, family: &'static str) -> Self {
        Self { family: Some(family), ..self }
    }

    /// Its [Events](super::ApiEvent) name this `component` as their source. By default that is its own name.
    pub fn records_as(self, component: &'static str) -> Self {
        Self { component, ..self }
    }

    /// It cannot work without `kind`. The first such kind is its primary one, whose keys it reconciles.
    pub fn reads(self, kind: impl Into<Kind>) -> Self {
        self.reads_any([kind.into()])
    }

    /// It needs at least one of `kinds`.
    pub fn reads_any(mut self, kinds: impl Into<Vec<Kind>>) -> Self {
        self.required.push(kinds.into());
        self
    }

    /// It uses `kind` if the trace has it, and shadows without it even if it owns such objects. See [`View::is_recorded`](super::View::is_recorded).
    pub fn reads_optional(mut self, kind: impl Into<Kind>) -> Self {
        self.optional.push(kind.into());
        self
    }

    /// It uses every kind that the trace has.
    pub fn reads_everything(self) -> Self {
        Self { reads_everything: true, ..self }
    }

    /// It owns, and so also reads, `output`. By default a change to such an object queues the object's controller.
    pub fn owns(mut self, output: impl Into<Output>) -> Self {
        self.outputs.push(output.into());
        self
    }

    /// Another program writes some of what it owns too. The changes that `is_foreign` picks are not counted among the
    /// real controller's writes.
    pub fn except(self, is_foreign: fn(&Change) -> bool) -> Self {
        Self { is_foreign, ..self }
    }

    /// A change to an object of `kind` queues the keys that `keys_for` gives for its old and its new version.
    ///
    /// The kind is [read](Self::reads), unless the spec names it already. A reconciler with an
    /// [`observe`](super::Reconciler::observe) of its own gets this by calling [`Queue::add_declared`].
    pub fn watches(mut self, kind: impl Into<Kind>, keys_for: fn(&Object, &View<'_>) -> Vec<Key>) -> Self {
        let kind = kind.into();
        self.watches.push((kind, keys_for));
        if self.kinds().any(|named| named == kind) { self } else { self.reads(kind) }
    }

    /// How to tell that the real program has touched an object. If it left no mark anywhere in a
    /// trace it is not installed there, and there is nothing to shadow.
    ///
    /// By default a mark is an object that it owns, or any object of a kind whose fields it owns.
    pub fn marked_by(self, mark: fn(&Object) -> bool) -> Self {
        Self { mark: Some(mark), ..self }
    }

    /// It has work only if some object passes `needs_it`. A replay of a trace that has none can
    /// then skip ahead, though the reconciler drives.
    pub fn called_for_by(self, needs_it: fn(&Object) -> bool) -> Self {
        Self { called_for_by: Some(needs_it), ..self }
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

    /// A [stand-in](Self::stands_in) with this has no part in a replay: it brings nothing there, and tends nothing.
    pub fn only_in_simulations(self) -> Self {
        Self { tends_derived: false, ..self }
    }

    /// A pod bears on nothing that it writes in another namespace, so with `-n` it is not told of most pods.
    pub(crate) fn keeps_pods_apart(self) -> Self {
        Self { keeps_apart: |kind| kind == Kind::POD, ..self }
    }

    /// As [`Spec::keeps_pods_apart`], for every kind.
    pub(crate) fn keeps_namespaces_apart(self) -> Self {
        Self { keeps_apart: |_| true, ..self }
    }

    /// The reconciler's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// See [`Spec::except`].
    pub(crate) fn disowns(&self, change: &Change) -> bool {
        self.outputs.iter().any(|output| output.kind == change.key().kind()) && (self.is_foreign)(change)
    }

    /// Whether a recorded change can only be the real controller's write. `None` if it owns
    /// nothing, so that its writes look like anyone's.
    pub(crate) fn owns_change(&self, change: &Change) -> Option<bool> {
        let is_own = |output: &Output| match (output.part, change.before(), change.after()) {
            _ if output.kind != change.key().kind() => false,
            (Part::Fields(paths), Some(_), Some(_)) => change.alters_any(paths),
            (part, before, Some(after)) => (part.is_derived() || before.is_none()) && self.makes(output, after),
            _ => false,
        };
        (!self.outputs.is_empty()).then(|| self.outputs.iter().any(is_own) && !self.disowns(change))
    }

    /// Whether `object` is one of those that `output` stands for.
    pub(super) fn makes(&self, output: &Output, object: &Object) -> bool {
        match output.part {
            _ if output.kind != object.kind() => false,
            Part::Objects { is_own, .. } => is_own(object),
            Part::Dependents => self.primary_controller(object).is_some(),
            Part::Fields(_) => false,
        }
    }

    /// Queues what [`Spec::reads`], [`Spec::owns`] and [`Spec::watches`] say that `change` concerns.
    pub(super) fn queue_keys(&self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let kind = change.key().kind();
        let watches = || self.watches.iter().filter(|(watched, _)| *watched == kind);
        let has_dependents = |output: &Output| output.kind == kind && matches!(output.part, Part::Dependents);
        if self.kinds().next() == Some(kind) {
            queue.add(change.key().clone());
        } else if watches().next().is_none() || self.outputs.iter().any(has_dependents) {
            queue.extend(change.versions().filter_map(|object| self.primary_controller(object)));
        }
        for (_, keys_for) in watches() {
            queue.extend(change.versions().flat_map(|object| keys_for(object, view)));
        }
    }

    /// The controller of `object`, if that is of the primary kind.
    fn primary_controller(&self, object: &Object) -> Option<Key> {
        let controller = object.meta().controller()?.key(object.key());
        (self.kinds().next() == Some(controller.kind())).then_some(controller)
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        self.name == name || self.family == Some(name)
    }

    /// The kinds that it names, the primary one first.
    pub(super) fn kinds(&self) -> impl Iterator<Item = Kind> {
        let outputs = self.outputs.iter().map(|output| output.kind);
        self.required.iter().flatten().chain(&self.optional).copied().chain(outputs)
    }

    pub(crate) fn reads_kind(&self, kind: Kind) -> bool {
        self.reads_everything
            || self.required.iter().any(|kinds| kinds.contains(&kind))
            || self.optional.contains(&kind)
            || self.outputs.iter().any(|output| output.kind == kind)
    }

    /// The kinds of which it makes objects, and whether those are only derived.
    pub(super) fn creations(&self) -> impl Iterator<Item = (Kind, bool)> {
        let objects = self.outputs.iter().filter(|output| !matches!(output.part, Part::Fields(_)));
        objects.map(|output| (output.kind, output.part.is_derived()))
    }

    /// Whether it makes objects, and all of them follow from others.
    pub(super) fn only_derives(&self) -> bool {
        self.creations().next().is_some() && self.creations().all(|(_, only_derived)| only_derived)
    }

    pub(super) fn is_mark(&self, object: &Object) -> bool {
        let owns = |output: &Output| match output.part {
            Part::Fields(_) => output.kind == object.kind(),
            _ => self.makes(output, object),
        };
        self.mark.map_or_else(|| self.outputs.is_empty() || self.outputs.iter().any(owns), |mark| mark(object))
    }
}
