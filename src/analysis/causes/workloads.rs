//! Why a workload lacks pods.

use std::time::Duration;

use super::pods::Failure;
use super::suspects::{Suspects, Weight};
use super::{Diagnosis, Evidence, Outcome, Search, recorded};
use crate::analysis::spells::Spell;
use crate::kinds::Sign;
use crate::object::{Key, Kind, Time};

impl Search<'_> {
    pub(super) fn of_workload(&self, spell: &Spell) -> Diagnosis {
        let failure = Failure {
            sign: spell.sign(),
            workload: &spell.workload,
            pod: None,
            good: spell.last_good_pod.as_ref(),
            has_worked: spell.is_old,
        };
        // These are told only some time after the pods' troubles began.
        let from = match spell.sign() {
            Sign::JobFailed | Sign::Churn => spell.object.as_ref().and_then(|it| it.meta().created).unwrap_or_default(),
            _ => spell.from,
        };
        let owner = (spell.key != spell.workload).then_some(&spell.key);
        let through_pods = self.of_pods(&spell.workload, owner, from, spell.until);
        if let Some(found) = through_pods.as_ref().filter(|found| !found.is_harmless()) {
            return found.clone();
        }
        let mut suspects = self.suspects_for(&failure, spell.from, &spell.trouble.message);
        match spell.sign() {
            Sign::Refused => return self.of_refusal(&failure, &spell.trouble.message, spell.from),
            Sign::JobFailed | Sign::Overrunning => {
                let limits = [
                    "spec.schedule",
                    "spec.concurrencyPolicy",
                    "spec.jobTemplate.spec.activeDeadlineSeconds",
                    "spec.activeDeadlineSeconds",
                ];
                let fields = if spell.sign() == Sign::JobFailed { &limits[2..] } else { &limits[..] };
                // A Job runs as it was made, whatever has changed since.
                suspects.until = self.oldest_job(spell).map_or(suspects.until, |made| made + Duration::from_secs(1));
                suspects.reads(&spell.workload, fields, Weight::Possible, "it limits the Job");
                self.suspect_template(&mut suspects, &failure);
                self.suspect_names(&mut suspects, &failure);
                self.suspect_creation(&mut suspects, &failure);
            }
            Sign::MissedRuns => {
                suspects.reads(
                    &spell.key,
                    &["spec.startingDeadlineSeconds"],
                    Weight::Possible,
                    "it limits how late a Job may start",
                );
            }
            Sign::Degraded | Sign::Down | Sign::RollingOut => {
                self.suspect_controller(&mut suspects, &spell.key);
                if !suspects.any(Weight::Certain) && self.was_only_starting(spell, through_pods.is_some()) {
                    return through_pods.unwrap_or_else(|| Diagnosis::of(Outcome::Harmless));
                }
            }
            Sign::AbandonedRelease => return Diagnosis::of(Outcome::Harmless),
            _ => {}
        }
        suspects.conclude()
    }

    /// Of two writers that disagree neither is the cause, unless one only obeys a change that began the fight.
    pub(super) fn of_fight(&self, spell: &Spell) -> Diagnosis {
        let mut blows = self.past.edits_before(&spell.key, spell.until.unwrap_or(self.now)).take(2);
        blows.find_map(|edit| self.behind_autoscaling(edit, spell.from)).unwrap_or(Diagnosis::of(Outcome::Unexplained))
    }

    /// Whether all that kept the workload short was pods on their way up or out.
    fn was_only_starting(&self, spell: &Spell, has_starting_pods: bool) -> bool {
        let deletions = self.past.workload(&spell.workload).into_iter().flat_map(|it| &it.deletions);
        let is_busy = deletions.rev().any(|it| it.time >= spell.from && self.now.since(it.time) < self.tolerance * 4);
        spell.has_recovered
            || has_starting_pods
            || is_busy
            || (spell.sign() == Sign::RollingOut)
            || (!spell.is_old && spell.length(self.now) <= self.tolerance)
    }

    /// When the Job of `spell` was made or, for a CronJob, the oldest that is running.
    fn oldest_job(&self, spell: &Spell) -> Option<Time> {
        let object = spell.object.as_ref()?;
        let Some(name) = object.value_at("/status/active/0/name") else {
            return object.meta().created.filter(|_| object.kind() == Kind::JOB);
        };
        self.past.latest(&spell.key.sibling(Kind::JOB, name.as_str()?), self.store)?.meta().created
    }

    /// What kept the pods of `workload` from working in that time: of all, or only of those that `owner` made.
    pub(super) fn of_pods(
        &self,
        workload: &Key,
        owner: Option<&Key>,
        from: Time,
        until: Option<Time>,
    ) -> Option<Diagnosis> {
        let mut spells = self.spells.of(workload);
        let is_made_by = |spell: &Spell, owner: &Key| {
            spell.object.as_ref().and_then(|it| it.meta().controller()).is_some_and(|it| it.name == owner.name())
        };
        spells.retain(|it| {
            it.overlaps(from, until)
                && (it.is_of_pod() || it.sign() == Sign::Refused)
                && owner.is_none_or(|owner| is_made_by(it, owner))
        });
        // A deletion that is within its grace period is no trouble, and a passing one tells less than one that lasts.
        spells.retain(|it| it.sign() != Sign::HeldDeletion || it.length(self.now) > self.tolerance);
        let is_lasting = |it: &&Spell| it.is_acute() || it.length(self.now) > self.tolerance;
        spells.sort_by_key(|it| (!is_lasting(it), it.sign() == Sign::HeldDeletion));
        let (conditions, pods): (Vec<&Spell>, Vec<&Spell>) = spells.into_iter().partition(|it| !it.is_of_pod());

        let series = self.past.workload(workload).into_iter().flat_map(|it| &it.refusals);
        let series =
            series.filter(|it| it.last + self.tolerance >= from && until.is_none_or(|until| it.first <= until));
        let lasting = series
            .filter(|it| it.last.since(it.first) > self.tolerance || !it.is_over)
            .map(|it| (&it.message, it.first));
        let conditions = conditions.into_iter().filter(is_lasting).map(|it| (&it.trouble.message, it.from));
        let refusal = lasting.chain(conditions).min_by_key(|(message, time)| (message.is_empty(), *time));
        let by_refusal = refusal.map(|(message, time)| {
            let good = self.past.workload(workload).and_then(|it| it.last_good_pod(time));
            let failure = Failure { sign: Sign::Refused, workload, pod: None, good, has_worked: false };
            let what = if message.starts_with("jobs.batch") { "Job" } else { "pod" };
            let detail = Sign::Refused.told(format!("was refused a {what}")).quoting(message).detail;
            let state = Evidence::State { object: workload.clone(), workload: workload.clone(), detail, since: time };
            (time, self.of_refusal(&failure, message, time).reached_through(state, recorded("the API server said so")))
        });
        let by_pod = self.through(pods, "owner reference");
        match (by_refusal, by_pod) {
            (Some((time, _)), Some(pod)) if !pod.is_harmless() && pod.chain[0].fact.time() + self.tolerance < time => {
                Some(pod)
            }
            (Some((_, refusal)), _) => Some(refusal),
            (None, pod) => pod,
        }
    }

    /// A controller that has lost its permissions cannot even say so.
    fn suspect_controller(&self, suspects: &mut Suspects<'_>, workload: &Key) {
        let controllers: &[&str] = match workload.kind() {
            Kind::DEPLOYMENT => &["deployment-controller", "replicaset-controller"],
            Kind::REPLICA_SET => &["replicaset-controller"],
            Kind::STATEFUL_SET => &["statefulset-controller"],
            Kind::DAEMON_SET => &["daemon-set-controller"],
            _ => &[],
        };
        for controller in controllers {
            let binding = workload.sibling(Kind::CLUSTER_ROLE_BINDING, &format!("system:controller:{controller}"));
            if !self.past.edits(&binding).is_empty() {
                suspects.needs(&binding, &[""; 0], "its controller needs it", |version| Some(version.exists()));
            }
        }
    }
}
