//! Running an incident again, without one change or with a fix.
//!
//! While the trace is verified, `survey` notes what depends on what, and `slice` picks from that what has to be
//! simulated. A second reading keeps the events of that slice. `history` splits them into outside writes and their
//! effects, and learns how the world behaved. `trial` makes one `run` as it was and one with the change, and
//! `compare`s their problems.

mod answer;
mod assumptions;
mod choice;
mod compare;
mod confirm;
mod containers;
mod fix;
mod history;
mod manifest;
mod rebase;
mod run;
mod save;
mod slice;
mod survey;
mod trial;

use serde_json::Value;

pub(crate) use fix::Fix;
use history::History;
pub(crate) use slice::Excerpt;
use slice::{Dependencies, Slice};
pub(crate) use survey::Survey;
pub(crate) use trial::Question;

use crate::analysis::{Clock, Problem, Selection, Verdict, Verifier};
use crate::engine::{Activity, Mode, Observer, Registry, Replayed, Spec};
use crate::error::Result;
use crate::object::{Cluster, Key, Object, Time};
use crate::reconcilers::ADD_ONS;
use crate::store::redact::Redactor;
use crate::store::{Filter, Store};
use crate::trace::Event;

/// Reads the trace again, and returns the events that the excerpt keeps.
pub(crate) type Reader<'a> = &'a dyn Fn(Excerpt) -> Result<Vec<Event>>;

/// A trace that has been verified and surveyed, and can be asked what would have happened.
pub(crate) struct Incident<'a> {
    survey: Survey,
    /// As it is at the end of the trace.
    store: &'a Store,
    clusters: Vec<Cluster>,
    start: Time,
    end: Time,
    /// All that are not ignored, whatever the filters.
    problems: Vec<Problem>,
    /// One that has seen nothing yet.
    verifier: Verifier,
    ignored: &'a [String],
    clock: &'a Clock,
    /// Without the reconcilers of systems that the cluster does not have.
    registry: Registry,
    /// The reconcilers that are no part of Kubernetes.
    operators: Vec<Spec>,
    /// Whether one of those has work. Nothing says which objects it ties together.
    has_operator: bool,
    reader: Reader<'a>,
}

/// A part of the control plane that stood still.
struct Stop<'a> {
    part: &'a Key,
    is_controller_manager: bool,
    from: Time,
    until: Time,
}

impl Stop<'_> {
    fn halts(&self, reconciler: &Activity, stands_in: bool) -> bool {
        let is_named = self.part.name().trim_start_matches("kube-") == reconciler.reconciler;
        reconciler.cluster == self.part.cluster() && (is_named || (self.is_controller_manager && !stands_in))
    }
}

impl<'a> Incident<'a> {
    /// `run` is a replay through `registry`, which a `verifier` and a `survey` have watched.
    pub fn new(
        run: &'a Replayed<impl Observer>,
        verifier: &Verifier,
        survey: &Survey,
        registry: &Registry,
        &Selection { ignored, clock, .. }: &Selection<'a>,
        reader: Reader<'a>,
    ) -> Result<Self> {
        let is_in_mode = |name: &str, is_it: fn(&Mode) -> bool| {
            run.engine.activity().any(|it| it.reconciler == name && is_it(&it.mode))
        };
        let optional = || {
            ADD_ONS.into_iter().chain(["load-balancer"]).filter(|name| registry.chosen().any(|it| it.name() == *name))
        };
        let mut absent: Vec<&str> =
            optional().filter(|name| !is_in_mode(name, |mode| !matches!(mode, Mode::Off(_)))).collect();
        // The default roles would stand in for those that the cluster had.
        absent.extend(registry.chosen().map(Spec::name).filter(|name| *name == "rbac"));
        let (registry, built_in) = (registry.clone().without(&absent)?, Registry::built_in());
        let is_users = |spec: &Spec| built_in.chosen().all(|own| own.name() != spec.name());
        let operators: Vec<Spec> =
            registry.chosen().filter(|it| is_users(it) || ADD_ONS.contains(&it.name())).cloned().collect();
        let mut incident = Self {
            survey: survey.clone(),
            store: run.engine.store(),
            clusters: run.engine.clusters().to_vec(),
            start: run.start(),
            end: run.engine.now(),
            problems: Vec::new(),
            verifier: Verifier::new(verifier.tolerance()),
            ignored,
            clock,
            has_operator: operators
                .iter()
                .any(|it| is_users(it) || is_in_mode(it.name(), |mode| *mode == Mode::Shadows)),
            operators,
            registry,
            reader,
        };
        incident.problems = incident.problems_of(verifier, run);
        Ok(incident)
    }

    /// The object that a `manifest` of a fix stands for. From now on it is known what that depends on.
    pub fn admit(&mut self, manifest: Value, namespace: Option<&str>, redactor: Option<&Redactor>) -> Result<Object> {
        let cluster = self.clusters.first().copied().unwrap_or_default();
        let object = fix::place(manifest, namespace, cluster, (&self.survey, self.store), redactor)?;
        self.survey.see(&object);
        Ok(object)
    }

    fn problems_of(&self, verifier: &Verifier, run: &Replayed<impl Observer>) -> Vec<Problem> {
        let (filter, from) = (&Filter::default(), Time::default());
        Verdict::new(verifier, run, &Selection { filter, ignored: self.ignored, from, clock: self.clock }).problems
    }

    fn stops(&self) -> impl Iterator<Item = Stop<'_>> {
        self.problems.iter().filter_map(|problem| {
            let cause = problem.cause.as_ref().filter(|cause| cause.is_component())?;
            let (part, until) = (&cause.object, problem.until.unwrap_or(Time::MAX));
            Some(Stop { part, is_controller_manager: cause.is_controller_manager(), from: cause.time, until })
        })
    }

    fn dependencies(&self) -> Dependencies<'_> {
        Dependencies::of(&self.survey, self.has_operator)
    }

    /// The member of the survey that stands for `key`.
    fn member(&self, key: &Key) -> Key {
        self.survey.pods.get(key).unwrap_or(key).clone()
    }

    fn events_of(&self, slice: Slice) -> Result<Vec<Event>> {
        (self.reader)(Excerpt { slice, events: Vec::new() })
    }

    fn history_of(&self, slice: Slice) -> Result<History> {
        Ok(History::new(self, slice.clone(), self.events_of(slice)?))
    }
}
