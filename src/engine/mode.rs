//! Deciding from a trace's coverage what each reconciler does in a replay.

use std::fmt;

use super::registry::Choice;
use super::worker::Worker;
use super::{Registry, Spec};
use crate::error::Result;
use crate::object::{Cluster, Kind, Set, intern};
use crate::trace::{Census, Marker, Trace};

/// What a reconciler's writes do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// They are held against what the real controller went on to do, and never applied.
    Shadows,
    /// They are applied.
    Drives,
    /// It stands in for the world, and they are applied to derived objects only.
    Tends,
    /// It does not run, for this reason.
    Off(String),
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shadows => f.write_str("shadows"),
            Self::Drives => f.write_str("drives"),
            Self::Tends => f.write_str("tends derived objects"),
            Self::Off(reason) => write!(f, "off: {reason}"),
        }
    }
}

/// What becomes of a worker's writes. [`Mode`] is what users are told of it.
#[derive(Clone, PartialEq)]
pub(super) enum WorkerMode {
    Drives,
    Shadows {
        /// If there are any, it skips the keys of all other namespaces.
        namespaces: Vec<String>,
    },
    /// Its writes to derived objects are made, and the others are wants.
    ShadowsAndTends,
    /// Its writes to derived objects are made, and the others are dropped.
    Tends {
        /// Why it does not shadow too. A stand-in never does, and so needs no reason.
        reason: Option<String>,
    },
    Off(String),
}

impl WorkerMode {
    pub const SHADOWS: Self = Self::Shadows { namespaces: Vec::new() };

    pub fn reported(&self) -> Mode {
        match self {
            Self::Drives => Mode::Drives,
            Self::Shadows { .. } | Self::ShadowsAndTends => Mode::Shadows,
            Self::Tends { reason: None } => Mode::Tends,
            Self::Tends { reason: Some(reason) } | Self::Off(reason) => Mode::Off(reason.clone()),
        }
    }

    /// This mode, with the writes to derived objects made.
    fn tending(&self, stands_in: bool) -> Self {
        match self {
            Self::Shadows { .. } => Self::ShadowsAndTends,
            Self::Off(reason) => Self::Tends { reason: (!stands_in).then(|| reason.clone()) },
            mode => mode.clone(),
        }
    }
}

/// What a trace has of each reconciler's inputs, outputs and real counterpart.
#[derive(Default)]
pub(super) struct TraceContents {
    pub census: Census,
}

impl Registry {
    /// What recognises the real counterpart of each chosen reconciler, and the objects that call for it.
    pub(crate) fn markers(&self) -> Vec<Marker> {
        let marker = |spec: Spec| Marker { name: spec.name, is_mark: Box::new(move |object| spec.is_mark(object)) };
        let need = |spec: &Spec| Some(Marker { name: need_marker(spec), is_mark: Box::new(spec.called_for_by?) });
        let specs = || self.chosen().filter(|spec| !spec.stands_in);
        specs().cloned().map(marker).chain(specs().filter_map(need)).collect()
    }
}

/// The name of the marker for [`Spec::called_for_by`]. Native logs store it.
fn need_marker(spec: &Spec) -> &'static str {
    intern(&format!("{} occasion", spec.name))
}

impl TraceContents {
    /// Takes the census, unless no reconciler is there to need it.
    /// An observer needs to know what the trace covers, even if no reconciler does.
    pub fn of(trace: &Trace, registry: &Registry, is_observed: bool) -> Result<Self> {
        let markers = registry.markers();
        Ok(Self {
            census: if markers.is_empty() && !is_observed && !trace.needs_census() {
                Census::default()
            } else {
                Census::take(trace, &markers)?
            },
        })
    }

    /// The workers of a replay, each in its mode.
    pub fn assign(&self, registry: &Registry, clusters: &[Cluster]) -> Vec<Worker> {
        let (mut workers, choices): (Vec<Worker>, Vec<Choice>) = registry.workers(clusters).into_iter().unzip();
        // What one driver makes is an input of the next, so this repeats until nothing more is made.
        let mut made = DrivenKinds::default();
        loop {
            for (worker, &choice) in workers.iter_mut().zip(&choices) {
                if choice != Choice::LeftOut && !worker.spec.stands_in {
                    worker.set_mode(self.mode(worker, choice, clusters, &made));
                }
            }
            let before = made.0.len();
            for worker in workers.iter().filter(|worker| worker.drives()) {
                made.0
                    .extend(worker.spec.creations().map(|(kind, only_derived)| (worker.cluster(), kind, only_derived)));
            }
            if made.0.len() == before {
                break;
            }
        }
        for worker in &mut workers {
            let (spec, cluster) = (worker.spec.clone(), worker.cluster());
            // A stand-in looks after the kinds that it cannot do without, and only consults the others.
            let tends =
                |kind| if spec.stands_in { spec.required.concat().contains(&kind) } else { spec.reads_kind(kind) };
            if spec.tends_derived && made.any(cluster, |kind, _| tends(kind)) {
                worker.set_mode(worker.mode().tending(spec.stands_in));
            }
            worker.unrecorded = spec.kinds().filter(|kind| !self.has(worker, *kind, clusters, &made)).collect();
            if spec.reads_everything || worker.shadows() {
                // A run derives some objects of such a kind, which says nothing about the others.
                let derived = made.0.iter().filter(|(place, _, only_derived)| *place == cluster && *only_derived);
                let kinds = derived.map(|(_, kind, _)| *kind).filter(|kind| spec.reads_kind(*kind));
                worker.unrecorded.extend(kinds.filter(|kind| !self.census.has_seen(cluster, *kind)));
            }
        }
        workers
    }

    /// Whether anything in the trace can give the reconciler work.
    pub fn has_work_for(&self, spec: &Spec) -> bool {
        let marker = spec.called_for_by.map(|_| need_marker(spec));
        marker.is_none_or(|marker| self.census.marks.iter().any(|(name, ..)| *name == marker))
    }

    fn mode(&self, worker: &Worker, choice: Choice, clusters: &[Cluster], made: &DrivenKinds) -> WorkerMode {
        let (spec, cluster) = (&worker.spec, worker.cluster());
        let lacking = |kinds: &[Kind]| {
            let was_seen = kinds.iter().any(|kind| self.census.has_seen(cluster, *kind));
            let names: Vec<String> = kinds.iter().map(|kind| kind.plural()).collect();
            let problem = match kinds.iter().any(|kind| self.census.lacks_bodies(cluster, *kind)) {
                _ if was_seen => "the trace begins without a list of",
                true => "the audit log has no bodies of",
                false => "the trace has no",
            };
            WorkerMode::Off(format!("{problem} {}", names.join(" or ")))
        };
        let has = |kind: &Kind| self.has(worker, *kind, clusters, made);
        if let Some(missing) = spec.required.iter().find(|kinds| !kinds.iter().any(has)) {
            return lacking(missing);
        }

        // Recorded outputs followed from recorded inputs, so a shadow cannot compare them once a driver makes its inputs.
        let has_driven_input = made.any(cluster, |kind, only_derived| !only_derived && spec.reads_kind(kind));
        let is_marked = |kind| self.census.marks.contains(&(spec.name, cluster, kind));
        // If the log only lacks their bodies, the real objects exist, and derived ones would be mistaken for them.
        let is_applied = |kind| is_marked(kind) || self.census.lacks_bodies(cluster, kind);
        let fills_in = spec.only_derives() && (has_driven_input || !spec.creations().any(|(kind, _)| is_applied(kind)));
        let is_missed = |kind: &Kind| !self.census.has_listed(cluster, *kind) && !spec.optional.contains(kind);
        if choice == Choice::Drive || fills_in {
            WorkerMode::Drives
        } else if has_driven_input {
            WorkerMode::Off("its inputs are driven".into())
        } else if let Some(kind) = spec.creations().map(|(kind, _)| kind).find(is_missed) {
            lacking(&[kind])
        } else if self.census.marks.iter().any(|(name, place, _)| (*name, *place) == (spec.name, cluster)) {
            WorkerMode::SHADOWS
        } else {
            WorkerMode::Off("its controller left no mark in the trace".into())
        }
    }

    /// Whether the worker gets to know all objects of `kind`, from the trace or from a driver.
    fn has(&self, worker: &Worker, kind: Kind, clusters: &[Cluster], made: &DrivenKinds) -> bool {
        clusters.iter().filter(|cluster| worker.sees(**cluster)).any(|&cluster| {
            self.census.has_listed(cluster, kind)
                || (!self.census.has_seen(cluster, kind) && made.any(cluster, |own, _| own == kind))
        })
    }
}

/// The kinds of which drivers make objects, and whether those are only derived.
#[derive(Default)]
struct DrivenKinds(Set<(Cluster, Kind, bool)>);

impl DrivenKinds {
    fn any(&self, cluster: Cluster, test: impl Fn(Kind, bool) -> bool) -> bool {
        self.0.iter().any(|&(place, kind, only_derived)| place == cluster && test(kind, only_derived))
    }
}
