//! Symptoms and findings, gathered by their cause.

mod cause;
mod print;
mod wording;

use std::cmp::Reverse;
use std::time::Duration;

pub(crate) use cause::Cause;
pub(crate) use print::Hints;
use serde::{Serialize, Serializer};

use super::Clock;
use super::causes::{Evidence, Outcome};
use super::json::Named;
use super::symptoms::Symptom;
use super::verify::{Incident, Notice};
use crate::kinds::Sign;
use crate::object::{Key, Kind, Map, Set, Time};

/// All the symptoms and findings that share one cause.
#[derive(Clone, Serialize)]
pub(crate) struct Problem {
    pub summary: String,
    pub severity: Severity,
    pub from: Time,
    pub until: Option<Time>,
    #[serde(serialize_with = "all_named")]
    pub affected: Set<Key>,
    pub cause: Option<Cause>,
    pub triggers: Vec<Cause>,
    pub evidence: Vec<String>,
    /// Changes that may be the cause or a part of it. Nothing decides between them.
    pub suspects: Vec<Cause>,
    /// What the trace would have had to show for a cause to be found.
    pub gaps: Vec<String>,
    /// How it fares without its cause, and the assumptions behind that, if it was tested.
    #[serde(rename = "whatIf", skip_serializing_if = "Vec::is_empty")]
    pub what_if: Vec<String>,
    /// The object of the summary, and the time for which the summary holds.
    #[serde(skip)]
    pub worst: (Key, Time, Option<Time>),
}

/// From the worst to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// Nothing serves.
    Outage,
    /// Less serves.
    Degraded,
    /// A rollout, Job, drain or deletion cannot finish.
    Stuck,
}

/// What the symptoms of one problem have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Root {
    Cause(Key, Time),
    /// The workload at which the search ended, and the start of a series of symptoms without a pause.
    Unknown(Key, Time),
}

/// The problems, worst first. `excused` are the writes that controllers were refused or had no time for.
pub(super) fn gather(
    symptoms: &[&Symptom],
    incidents: &[Incident],
    findings: &[Notice],
    excused: &[Notice],
    tolerance: Duration,
    clock: &Clock,
) -> Vec<Problem> {
    let (harmless, mut harmful): (Vec<&Symptom>, Vec<_>) = symptoms.iter().partition(|it| it.diagnosis.is_harmless());
    harmful.sort_by_key(|symptom| symptom.spell.from);
    let mut problems: Vec<Problem> = incidents.iter().map(|it| Problem::of_incident(it, findings, clock)).collect();

    let mut groups = Map::<Root, Vec<&Symptom>>::default();
    let mut series = Map::<&Key, (Time, Time)>::default();
    for symptom in harmful {
        let Symptom { spell, diagnosis, .. } = symptom;
        let root = if let Some(cause) = diagnosis.cause() {
            Root::Cause(cause.fact.object().clone(), cause.fact.time())
        } else if let Some(stall) = problems.iter_mut().find(|stall| stall.explains(symptom, tolerance)) {
            stall.add_affected(symptom);
            continue;
        } else {
            let workload = diagnosis.chain.iter().rev().find_map(|link| match &link.fact {
                Evidence::State { workload, .. } => Some(workload),
                Evidence::Edit(_) => None,
            });
            let workload = workload.unwrap_or(&spell.workload);
            let (start, end) = series.entry(workload).or_insert((spell.from, spell.from));
            // Each run of a CronJob fails on its own, but for one reason.
            if spell.from.since(*end) > tolerance * 4 && workload.kind() != Kind::CRON_JOB {
                *start = spell.from;
            }
            *end = spell.until.unwrap_or(Time::MAX).max(*end);
            Root::Unknown(workload.clone(), *start)
        };
        groups.entry(root).or_default().push(symptom);
    }
    problems.extend(groups.values().map(|members| Problem::of_symptoms(members)));

    // A workload whose pods were only starting has still suffered from whatever took the ones before.
    let mut by_worst = Map::<Key, Vec<usize>>::default();
    problems.iter().enumerate().for_each(|(index, it)| by_worst.entry(it.worst.0.clone()).or_default().push(index));
    for symptom in harmless.into_iter().filter(|it| matches!(it.spell.sign(), Sign::Degraded | Sign::Down)) {
        for &index in symptom.others_affected.iter().filter_map(|key| by_worst.get(key)).flatten() {
            let problem = &mut problems[index];
            if symptom.spell.overlaps(problem.from, problem.until) {
                problem.add_affected(symptom);
            }
        }
    }
    for notice in excused {
        let is_told = |it: &Problem| {
            it.affected.iter().any(|key| is_part_of(&notice.object, key))
                && it.until.is_none_or(|until| until >= notice.from)
        };
        if !problems.iter().any(is_told) {
            problems.push(Problem::of_notice(notice, clock));
        }
    }
    problems.sort_by_key(|it| (it.severity, it.until.is_some(), it.from, it.worst.0.clone()));
    problems
}

impl Problem {
    /// Whether `other` is this problem, as another verdict on the same trace has it.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.worst, &self.summary) == (&other.worst, &other.summary)
    }

    /// The time of its cause or, for lack of one, of its start.
    pub fn origin(&self) -> Time {
        self.cause.as_ref().map_or(self.from, |cause| cause.time.min(self.from))
    }

    fn of_symptoms(members: &[&Symptom]) -> Self {
        let mut ranked = members.to_vec();
        ranked.sort_by_key(|it| {
            (it.spell.is_of_pod(), severity(it), prominence(it), Reverse(it.spell.length(Time::MAX)))
        });
        let worst = ranked[0];
        let cause =
            members.iter().filter_map(|it| it.diagnosis.cause()).min_by_key(|link| link.basis.r#type != "recorded");
        let triggered =
            members.iter().find(|it| !it.diagnosis.triggers.is_empty() && it.spell.from <= worst.spell.from);
        let untold = |it: &Cause| cause.is_none_or(|cause| cause.fact.time() != it.time);
        let mut suspects: Vec<Cause> = members
            .iter()
            .flat_map(|it| &it.diagnosis.suspects)
            .map(|it| Cause::of_edit(it, "inferred"))
            .filter(untold)
            .collect();
        suspects.sort_by_key(|suspect| (suspect.time, suspect.object.clone()));
        suspects.dedup_by_key(|suspect| (suspect.time, suspect.object.clone()));
        let gaps =
            members.iter().filter(|it| it.diagnosis.outcome == Outcome::Unexplained).flat_map(|it| &it.diagnosis.gaps);
        // Pods and Jobs come and go while their workload goes on failing.
        let is_series = worst.spell.is_of_pod() || worst.spell.sign() == Sign::JobFailed;
        let is_alike =
            |it: &&&Symptom| (it.spell.sign(), &it.spell.workload) == (worst.spell.sign(), &worst.spell.workload);
        let series: Vec<&Symptom> =
            if is_series { members.iter().filter(is_alike).copied().collect() } else { vec![worst] };
        let [(from, until), (worst_from, worst_until)] = [members, &series].map(span);
        let mut problem = Self {
            summary: wording::summary(worst),
            severity: severity(worst),
            from,
            until,
            affected: Set::default(),
            cause: cause.map(Cause::of_link),
            triggers: triggered
                .iter()
                .flat_map(|it| &it.diagnosis.triggers)
                .map(|it| Cause::of_edit(it, "inferred"))
                .collect(),
            evidence: wording::evidence(&ranked),
            suspects,
            gaps: gaps.cloned().collect::<Set<_>>().into_iter().collect(),
            what_if: Vec::new(),
            worst: (worst.spell.key.clone(), worst_from, worst_until),
        };
        ranked.iter().for_each(|symptom| problem.add_affected(symptom));
        problem
    }

    fn of_incident(incident: &Incident, findings: &[Notice], clock: &Clock) -> Self {
        let members: Vec<&Notice> = incident.findings.iter().map(|index| &findings[*index]).collect();
        Self {
            summary: wording::failure(incident.failure),
            until: incident.until,
            affected: members.iter().map(|finding| finding.object.clone()).collect(),
            cause: Cause::of_incident(incident, members[0]),
            evidence: members.iter().map(|finding| finding.worded(clock)).collect(),
            worst: (members[0].object.clone(), incident.from, incident.until),
            ..Self::of_notice(members[0], clock)
        }
    }

    fn of_notice(notice: &Notice, clock: &Clock) -> Self {
        Self {
            summary: format!(
                "the {} controller could not do its work on {}",
                notice.reconciler().unwrap_or_default(),
                notice.object
            ),
            severity: Severity::Degraded,
            from: notice.from,
            until: notice.until,
            affected: Set::from_iter([notice.object.clone()]),
            cause: None,
            triggers: Vec::new(),
            evidence: vec![notice.worded(clock)],
            suspects: Vec::new(),
            gaps: Vec::new(),
            what_if: Vec::new(),
            worst: (notice.object.clone(), notice.from, notice.until),
        }
    }

    /// Whether this is a controller's stall, and `symptom` is a wait for that controller.
    fn explains(&self, symptom: &Symptom, tolerance: Duration) -> bool {
        let Symptom { spell, diagnosis, .. } = symptom;
        if self.cause.as_ref().is_some_and(Cause::is_scheduler) {
            let mut sufferers = [&spell.key].into_iter().chain(diagnosis.chain.iter().map(|link| link.fact.object()));
            return sufferers.any(|key| key.kind() == Kind::POD && self.affected.contains(key))
                && spell.overlaps(self.from, self.until);
        }
        let is_own = self.affected.iter().any(|key| is_part_of(key, &spell.key) || is_part_of(&spell.key, key));
        let is_general = self.cause.as_ref().is_some_and(Cause::is_controller_manager);
        let is_waiting = matches!(
            spell.sign(),
            Sign::Degraded
                | Sign::Down
                | Sign::GenerationLag
                | Sign::HeldDeletion
                | Sign::NoEndpoints
                | Sign::NoAddress
                | Sign::MissedRuns
        );
        self.cause.is_some()
            && is_waiting
            && diagnosis.chain.is_empty()
            && (is_own || is_general)
            && spell.from + tolerance >= self.from
            && spell.overlaps(self.from, self.until)
    }

    fn add_affected(&mut self, symptom: &Symptom) {
        self.affected.extend([&symptom.spell.key].into_iter().chain(&symptom.others_affected).cloned());
    }
}

/// From the start of the first of `symptoms`, which are in order, to the end of the last.
fn span(symptoms: &[&Symptom]) -> (Time, Option<Time>) {
    let from = symptoms[0].spell.from;
    (from, symptoms.iter().try_fold(from, |latest, it| Some(latest.max(it.spell.until?))))
}

/// Whether `part` is `whole`, or is named as the ReplicaSets, pods, Endpoints or slices of it are.
fn is_part_of(part: &Key, whole: &Key) -> bool {
    (part.cluster(), part.namespace()) == (whole.cluster(), whole.namespace())
        && part.name().strip_prefix(whole.name()).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

pub(super) fn severity(symptom: &Symptom) -> Severity {
    use Sign::*;
    let spell = &symptom.spell;
    match spell.sign() {
        NoEndpoints | Isolated | UndeclaredPort | NoBackend | Down => Severity::Outage,
        DeletedInUse if spell.key.kind() != Kind::NODE => Severity::Outage,
        RollingOut | AbandonedRelease | JobFailed | MissedRuns | Overrunning | EvictionRefused | HeldDeletion
        | Unbound | NoAddress | GenerationLag | Refused => Severity::Stuck,
        // Its own shortfall tells whether a Deployment serves less.
        FailingCondition if spell.key.kind() == Kind::DEPLOYMENT => Severity::Stuck,
        _ if matches!(spell.workload.kind(), Kind::JOB | Kind::CRON_JOB) && spell.is_of_pod() => Severity::Stuck,
        _ => Severity::Degraded,
    }
}

/// Among symptoms of one severity, the lowest is what people would first ask about.
fn prominence(symptom: &Symptom) -> u8 {
    match symptom.spell.sign() {
        Sign::NodeNotReady | Sign::NodePressure | Sign::EvictionRefused => 0,
        Sign::NoEndpoints | Sign::Isolated | Sign::UndeclaredPort => 1,
        Sign::Down | Sign::Degraded | Sign::RollingOut | Sign::JobFailed => 2,
        Sign::HeldDeletion if symptom.spell.key.kind() == Kind::NAMESPACE => 2,
        _ => 3,
    }
}

fn all_named<S: Serializer>(keys: &Set<Key>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(keys.iter().map(Named::from))
}
