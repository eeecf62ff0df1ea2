//! All that verification has to say about a trace.

use std::time::Duration;

use serde::Serialize;

use super::incidents::{self, Incident};
use super::reactions::Timing;
use super::scheduling::{SCHEDULER, Scheduling};
use super::{Detail, Notice, Verifier, throttling};
use crate::analysis::problems::{self, Problem};
use crate::analysis::summary::describe_reading;
use crate::analysis::symptoms::Symptom;
use crate::analysis::{Clock, counted};
use crate::engine::{Activity, Engine, Mode, Observer, Replayed, exact_duration};
use crate::error::Error;
use crate::object::{Cluster, Key, Kind, Labels, Map, Set, Time};
use crate::reconcilers::ADD_ONS;
use crate::reconcilers::features::{Features, NEWEST_VERSION, OLDEST_VERSION};
use crate::store::{Filter, Store};

#[derive(Serialize)]
pub(crate) struct Verdict {
    #[serde(skip)]
    pub(super) trace: String,
    pub problems: Vec<Problem>,
    pub findings: Vec<Notice>,
    pub incidents: Vec<Incident>,
    pub symptoms: Vec<Notice>,
    /// What was wanted when the trace ended, but not yet for too long.
    pub(super) undecided: Vec<Notice>,
    pub(super) reconcilers: Vec<ReconcilerStatus>,
    /// What could not be checked, and so has no all-clear.
    pub(super) unchecked: Vec<String>,
    /// Those lines of `unchecked` that are about systems which the cluster does not have.
    #[serde(skip)]
    pub(super) absent_add_ons: Vec<String>,
    #[serde(skip)]
    pub(super) has_blind_spots: bool,
    /// What the reconcilers reported themselves.
    pub(super) reports: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<Error>,
}

#[derive(Serialize)]
pub(super) struct ReconcilerStatus {
    pub name: &'static str,
    /// `shadows`, `drives` or `off`.
    pub mode: &'static str,
    /// Why it checked nothing.
    pub reason: Option<String>,
    #[serde(flatten)]
    pub timing: Timing,
}

/// What a verdict is to be about, and how it shows times. It narrows what is told, and changes no answer.
pub(crate) struct Selection<'a> {
    pub filter: &'a Filter,
    /// Types, reconcilers and objects to leave out.
    pub ignored: &'a [String],
    /// What was over by then is left out.
    pub from: Time,
    pub clock: &'a Clock,
}

impl Selection<'_> {
    fn ignores(&self, notice: &Notice) -> bool {
        self.ignored.iter().any(|what| notice.is_named_by(what))
    }

    fn has(&self, notice: &Notice) -> bool {
        self.filter.passes(&notice.object, &notice.labels)
            && !self.ignores(notice)
            && notice.until.is_none_or(|until| until >= self.from)
    }

    /// Whether `problem` is selected, where `shown` are the objects of the selected findings and symptoms.
    fn has_problem(&self, problem: &Problem, shown: &Set<&Key>) -> bool {
        let passes = |key: &Key| {
            shown.contains(key)
                || (self.filter.selector.is_empty() && self.filter.passes(key, &Labels::default()))
                || (key.kind() == Kind::NAMESPACE && self.filter.namespaces.iter().any(|name| name == key.name()))
        };
        problem.affected.iter().any(passes) && problem.until.is_none_or(|until| until >= self.from)
    }
}

impl Verdict {
    /// Concludes `run`, which `verifier` watched.
    pub fn new<O: Observer>(verifier: &Verifier, run: &Replayed<O>, selection: &Selection<'_>) -> Self {
        let (tolerance, mut lateness, mut scheduling) =
            (verifier.tolerance, verifier.lateness.clone(), verifier.scheduling.clone());
        let (engine, store, end) = (&run.engine, run.engine.store(), run.engine.now());
        let wants = engine.wants();
        let wanted: Set<_> = wants.iter().map(|want| (want.reconciler, want.key.clone())).collect();
        let mut undecided = lateness.finish(end, store, |reconciler, key| wanted.contains(&(reconciler, key.clone())));

        let is_absent = |it: &Activity| ADD_ONS.contains(&it.reconciler) && matches!(it.mode, Mode::Off(_));
        let absent_add_ons = unchecked(engine.activity().filter(|it| is_absent(it)));
        let mut unchecked = [unchecked(engine.activity().filter(|it| !is_absent(it))), absent_add_ons.clone()].concat();
        let is_checked =
            |cluster: &&Cluster| engine.activity().any(|one| one.cluster == **cluster && one.mode == Mode::Shadows);
        unchecked
            .extend(engine.clusters().iter().filter(is_checked).filter_map(|cluster| vague_version(*cluster, store)));
        unchecked.extend(lateness.blind_spots.iter().map(|((reconciler, kind), keys)| {
            format!("{reconciler}: {} while {} were unknown", counted(*keys, "object"), kind.plural())
        }));
        unchecked.extend(lateness.longest_rests.iter().map(|(reconciler, (rest, key))| {
            let rest = exact_duration::format(Duration::from_millis(rest.as_millis() as u64));
            format!("{reconciler}: {key} is large, so it went unchecked for up to {rest} at a time")
        }));
        let mut reconcilers = statuses(engine, |name| lateness.reactions.timing(name));
        if engine.is_chosen(SCHEDULER) {
            let (overdue, doubtful) = scheduling.finish(end);
            lateness.found.extend(overdue);
            let pods = counted(doubtful as u64, "pod");
            unchecked.extend((doubtful > 0).then(|| format!("{SCHEDULER}: {pods} seemed to wait, but {NO_SCHEDULER}")));
            reconcilers.retain(|status| status.name != SCHEDULER);
            reconcilers.push(scheduler_status(&scheduling));
        }
        let times_are_inferred = run.reading.inferred_times > 0;
        let bad_clock = run.reading.bad_clock;
        let (sure, unsure): (Vec<_>, Vec<_>) = lateness
            .found
            .into_iter()
            .partition(|overdue| bad_clock.is_none() && (overdue.is_dated || !times_are_inferred));
        let set_aside = if unsure.is_empty() { String::new() } else { format!(" ({} set aside)", unsure.len()) };
        if let Some(reason) = bad_clock {
            unchecked.push(format!("any delay, as {reason}{set_aside}"));
        } else if times_are_inferred {
            unchecked.push(format!(
                "delays that the objects' own timestamps do not show, as the trace has no times{set_aside}"
            ));
        }

        let mut findings: Vec<Notice> =
            sure.into_iter().map(|overdue| overdue.notice).chain(verifier.broken_invariants.clone()).collect();
        let diagnosed = verifier.diagnosed(end, store);
        let told = diagnosed.iter().filter(|symptom| !symptom.is_told_by_owner()).map(Notice::of_symptom);
        let mut symptoms: Vec<Notice> = told.chain(lateness.excused).collect();
        drop_repeated_refusals(&mut symptoms);
        let mut warnings: Vec<Error> =
            engine.clusters().iter().filter_map(|cluster| untested_version(*cluster, store)).collect();
        let is_unused = |what: &&String| !findings.iter().chain(&symptoms).any(|notice| notice.is_named_by(what));
        let unused = selection.ignored.iter().filter(is_unused);
        warnings.extend(unused.map(|what| Error::new(format!("--ignore {what} matches nothing"))));
        for notices in [&mut findings, &mut symptoms, &mut undecided] {
            notices.retain(|notice| !selection.ignores(notice));
            notices.sort_by(|a, b| (a.from, &a.object, a.r#type()).cmp(&(b.from, &b.object, b.r#type())));
        }

        let silences = lateness.reactions.silences();
        let mut excused: Vec<Notice> = symptoms.iter().filter(|it| it.reconciler().is_some()).cloned().collect();
        throttling::merge(&mut excused, tolerance, end);
        let is_ignored = |symptom: &Symptom| {
            let notice = Notice::of_symptom(symptom);
            selection.ignores(&notice)
                || selection.ignores(&Notice { object: symptom.spell.workload.clone(), ..notice })
        };
        let diagnosed: Vec<&Symptom> = diagnosed.iter().filter(|symptom| !is_ignored(symptom)).collect();
        let incidents = incidents::group(&findings, &silences, tolerance, end);
        let mut problems = problems::gather(&diagnosed, &incidents, &findings, &excused, tolerance, selection.clock);

        [&mut findings, &mut symptoms, &mut undecided].into_iter().for_each(|all| all.retain(|it| selection.has(it)));
        let shown = findings.iter().chain(&symptoms).map(|notice| &notice.object).collect();
        problems.retain(|problem| selection.has_problem(problem, &shown));
        throttling::merge(&mut symptoms, tolerance, end);
        warnings.extend(verifier.pod_watch.warning(&findings, selection.clock));

        Self {
            trace: describe_reading(&run.reading, selection.clock),
            problems,
            incidents: incidents::group(&findings, &silences, tolerance, end),
            findings,
            symptoms,
            undecided,
            reconcilers,
            unchecked,
            absent_add_ons,
            has_blind_spots: !lateness.blind_spots.is_empty() || bad_clock.is_some(),
            reports: engine.reports().map(String::from).collect(),
            warnings,
        }
    }
}

impl Notice {
    /// Whether `what` is its type, its reconciler, or its object as `KIND/NAME` or `NAMESPACE/NAME`. A name may end in `*`.
    fn is_named_by(&self, what: &str) -> bool {
        let key = &self.object;
        let is_object = |(place, name): (&str, &str)| {
            (place == key.namespace() || key.kind().is_called(place))
                && name.strip_suffix('*').map_or(key.name() == name, |start| key.name().starts_with(start))
        };
        what == self.r#type() || Some(what) == self.reconciler() || what.split_once('/').is_some_and(is_object)
    }
}

/// A Deployment repeats its ReplicaSet's `ReplicaFailure`, which the refused write quotes too.
fn drop_repeated_refusals(symptoms: &mut Vec<Notice>) {
    let told = |notice: &Notice| match &notice.detail {
        Detail::Symptom { r#type: "refused", text } => Some(text.clone()),
        _ => None,
    };
    let told: Vec<String> = symptoms.iter().filter_map(told).collect();
    let is_told = |quote: &str| told.iter().any(|text| text.ends_with(quote));
    symptoms.retain(|it| !matches!(&it.detail, Detail::Refused(_, refusal) if refusal.message().is_some_and(is_told)));
}

fn why_unchecked(mode: &Mode) -> Option<String> {
    match mode {
        Mode::Shadows => None,
        Mode::Off(reason) => Some(reason.clone()),
        _ => Some("what it writes is not recorded, or was set aside".into()),
    }
}

/// One line for each reason, naming the reconcilers that it holds for.
fn unchecked<'a>(activities: impl Iterator<Item = &'a Activity>) -> Vec<String> {
    let mut by_reason = Map::<_, Vec<&str>>::default();
    // A driver that was never called has no output that could be missing.
    let has_gap = |activity: &&Activity| activity.mode != Mode::Drives || activity.reconciles > 0;
    for Activity { reconciler, cluster, mode, .. } in activities.filter(has_gap) {
        why_unchecked(mode)
            .into_iter()
            .for_each(|reason| by_reason.entry((*cluster, reason)).or_default().push(reconciler));
    }
    let line = |((cluster, reason), names): ((Cluster, String), Vec<&str>)| match cluster.name() {
        "" => format!("{}: {reason}", names.join(", ")),
        cluster => format!("{} in {cluster}: {reason}", names.join(", ")),
    };
    by_reason.into_iter().map(line).collect()
}

/// A reconciler that shadows in any cluster counts as shadowing.
fn statuses<O: Observer>(engine: &Engine<O>, timing: impl Fn(&str) -> Option<Timing>) -> Vec<ReconcilerStatus> {
    let mut statuses: Vec<ReconcilerStatus> = Vec::new();
    for Activity { reconciler: name, mode, .. } in engine.activity() {
        if statuses.iter().all(|status| status.name != *name) {
            let timing = timing(name);
            let word = if matches!(mode, Mode::Off(_)) { "off" } else { "drives" };
            let reason = why_unchecked(mode).filter(|_| timing.is_none());
            statuses.push(ReconcilerStatus {
                name,
                mode: if timing.is_some() { "shadows" } else { word },
                reason,
                timing: timing.unwrap_or_default(),
            });
        }
    }
    statuses
}

const NO_SCHEDULER: &str = "the trace does not show both bindings and status writes";

fn scheduler_status(scheduling: &Scheduling) -> ReconcilerStatus {
    let (mode, reason) =
        if scheduling.shows_scheduler() { ("shadows", None) } else { ("off", Some(NO_SCHEDULER.into())) };
    ReconcilerStatus {
        name: SCHEDULER,
        mode,
        reason,
        timing: scheduling.reactions.timing(SCHEDULER).unwrap_or_default(),
    }
}

/// Says so where the version is too vague to tell what the controllers should do.
fn vague_version(cluster: Cluster, store: &Store) -> Option<String> {
    let version = store.cluster_version(cluster);
    let reason = match version.kubelet {
        Some(minor @ ..OLDEST_VERSION) => format!("Kubernetes 1.{minor} is older than 1.{OLDEST_VERSION}"),
        None if Features::accepted(version).are_in_doubt() => "the trace does not show its version".into(),
        _ => return None,
    };
    let place = if cluster.name().is_empty() { String::new() } else { format!(" in {cluster}") };
    Some(format!("what differs between versions{place}: {reason}, so what any of them does is accepted"))
}

fn untested_version(cluster: Cluster, store: &Store) -> Option<Error> {
    let problem = match store.cluster_version(cluster).kubelet {
        Some(minor) if minor > NEWEST_VERSION => {
            format!("Kubernetes 1.{minor}, which is newer than 1.{NEWEST_VERSION}")
        }
        None if store.objects().any(|object| object.key().cluster() == cluster && object.is_old()) => {
            "a Kubernetes of 2015".into()
        }
        _ => return None,
    };
    Some(Error::new(format!("the cluster seems to run {problem}")).note("a finding may be a difference of versions"))
}
