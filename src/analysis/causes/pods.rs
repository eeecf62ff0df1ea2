//! Why a pod does not work.

use std::time::Duration;

use super::suspects::{Suspects, Weight};
use super::{Diagnosis, Outcome, Search, recorded, template};
use crate::analysis::past::{DISORDER, GoodPod};
use crate::analysis::spells::Spell;
use crate::kinds::Sign;
use crate::object::tree::Tree;
use crate::object::views::Pod;
use crate::object::{Key, Kind, Object, Time, seconds};

/// Pulling an image may take this many times the tolerance.
const PULL_ALLOWANCE: u32 = 4;

/// A node may be reported unready this long after its pods began to fail.
const NODE_GRACE: Duration = Duration::from_secs(60);

/// A failure to run a workload's pods.
pub(super) struct Failure<'a> {
    pub sign: Sign,
    pub workload: &'a Key,
    /// The pod that failed, unless none was made.
    pub pod: Option<&'a Object>,
    pub good: Option<&'a GoodPod>,
    /// Whether it is known to have worked before, even if no good pod is known.
    pub has_worked: bool,
}

impl Search<'_> {
    pub(super) fn of_pod(&self, spell: &Spell) -> Diagnosis {
        let Some(pod) = &spell.object else { return Diagnosis::of(Outcome::Unexplained) };
        if let Some(node) = self.failed_node(pod, spell) {
            return node;
        }
        let marked =
            self.past.edits_before(&spell.key, spell.from).find(|it| it.time >= spell.from && it.changes("status"));
        if let Some(marked) = marked {
            return self.blaming(marked, recorded("its condition"));
        }
        if self.is_ordinary_start(pod, spell) {
            return Diagnosis::of(Outcome::Harmless);
        }
        let first = self.first_of_its_kind(spell);
        let pod = first.object.as_ref().unwrap_or(pod);
        let good = first.last_good_pod.as_ref();
        let mount_failure = self.past.volume_failure(pod.key()).filter(|_| first.sign() == Sign::Starting);
        let message = mount_failure.unwrap_or(&first.trouble.message);
        // A container that crashes at once may have been called ready for a moment.
        let has_worked = first.is_old || (first.follows_ready && first.sign() == Sign::Unready);
        let failure = Failure { sign: first.sign(), workload: &first.workload, pod: Some(pod), good, has_worked };
        let mut suspects = self.suspects_for(&failure, first.from, message);

        let created = pod.meta().created.map_or(first.from, |it| it + Duration::from_secs(1)).min(first.from);
        if let Some(claim) = self.unbound_claim(pod, first) {
            return self.with_triggers(claim, &failure, created);
        }
        self.suspect_template(&mut suspects, &failure);
        self.suspect_names(&mut suspects, &failure);
        if failure.sign == Sign::Unschedulable {
            self.suspect_placement(&mut suspects, &failure, pod);
        }
        let is_trivial = !suspects.any(Weight::Certain) && first.has_recovered && !first.follows_ready;
        if is_trivial
            && matches!(first.sign(), Sign::Starting | Sign::Unschedulable | Sign::CannotPull | Sign::CannotConfigure)
        {
            return Diagnosis::of(Outcome::Harmless);
        }
        // A pod that only waits does not show that anything is wrong with it.
        if !matches!(failure.sign, Sign::Unscheduled | Sign::Evicted)
            && (failure.sign != Sign::Starting || !message.is_empty() || is_initializing(pod))
        {
            self.suspect_creation(&mut suspects, &failure);
        }
        self.with_triggers(suspects.conclude(), &failure, created)
    }

    /// The suspects of a `failure` at `time`. With no good pod to compare with, all of the workload's life counts.
    pub(super) fn suspects_for<'s>(&'s self, failure: &Failure<'_>, time: Time, message: &'s str) -> Suspects<'s> {
        // A pod is admitted and placed when it is made, and reads its configuration when it starts.
        let worked_at = |good: &GoodPod| match failure.sign {
            Sign::Refused | Sign::Unschedulable => good.pod.meta().created.unwrap_or(good.started),
            _ => good.started,
        };
        let since = failure.good.map_or_else(|| self.created(failure.workload, time), worked_at);
        Suspects::new(self, since, time, message)
    }

    /// A workload that has never worked was made wrong.
    pub(super) fn suspect_creation(&self, suspects: &mut Suspects<'_>, failure: &Failure<'_>) {
        let creation = self.past.creation_of(failure.workload, suspects.until);
        if let Some(creation) = creation.filter(|_| failure.good.is_none() && !failure.has_worked) {
            suspects.add(creation, Weight::Trigger, "it has never worked");
        }
    }

    fn failed_node(&self, pod: &Object, spell: &Spell) -> Option<Diagnosis> {
        let node = pod.key().sibling(Kind::NODE, &pod.view::<Pod>().ok()?.spec.node_name);
        let (signs, until): (&[Sign], _) = match spell.sign() {
            Sign::Evicted => (&[Sign::NodePressure], spell.from + self.tolerance),
            Sign::Unready | Sign::PodFailed | Sign::HeldDeletion => (&[Sign::NodeNotReady], spell.from + DISORDER * 4),
            Sign::Starting => (&[Sign::NodeNotReady], spell.until.unwrap_or(Time::MAX).min(spell.from + NODE_GRACE)),
            _ => return None,
        };
        self.through(self.spells_of(&node, signs, spell.from, Some(until)), "the pod is on it")
            .filter(|it| !it.is_harmless())
    }

    pub(super) fn node_under(&self, spell: &Spell) -> Option<Diagnosis> {
        self.failed_node(spell.object.as_ref().filter(|_| spell.is_of_pod())?, spell)
    }

    /// Whether the pod is on its way up, and has not taken longer than its probes and its predecessor suggest.
    fn is_ordinary_start(&self, pod: &Object, spell: &Spell) -> bool {
        let allowance = match spell.sign() {
            _ if spell.follows_ready => return false,
            Sign::Unready if spell.has_recovered => return true,
            Sign::Unready => {
                probe_delay(pod) + spell.last_good_pod.as_ref().map_or(Duration::ZERO, |it| it.startup * 2)
            }
            Sign::Starting if self.past.volume_failure(pod.key()).is_none() && !self.lacks_volume(pod, spell.from) => {
                self.tolerance * (PULL_ALLOWANCE - 1)
            }
            Sign::Starting | Sign::Unscheduled | Sign::Unschedulable => Duration::ZERO,
            _ => return false,
        };
        !spell.is_old && spell.length(self.now) <= self.tolerance + allowance
    }

    /// The first pod that failed in the same way since the last good one. Whatever changed after it is no cause.
    fn first_of_its_kind<'s>(&'s self, spell: &'s Spell) -> &'s Spell {
        let good = spell.last_good_pod.as_ref();
        let changes =
            |spell: &Spell| good.zip(spell.object.as_ref()).map(|(good, pod)| template::differences(&good.pod, pod));
        let ours = changes(spell).unwrap_or_default();
        let is_crash = |sign| matches!(sign, Sign::Restarting | Sign::CrashLoop);
        let is_alike = |other: &&Spell| {
            (other.sign() == spell.sign() || (is_crash(other.sign()) && is_crash(spell.sign())))
                && other.from < spell.from
                && other.last_good_pod.as_ref().map(|it| it.started) == good.map(|it| it.started)
                && (!other.has_recovered || is_crash(other.sign()))
                && other.object.as_ref().is_some_and(|pod| !self.is_ordinary_start(pod, other))
                && changes(other).unwrap_or_default().iter().all(|change| ours.contains(change))
        };
        self.spells.of(&spell.workload).into_iter().find(is_alike).unwrap_or(spell)
    }

    /// Adds the act after the cause that made the failing pod, which was `created` then, take a working one's place.
    pub(super) fn with_triggers(&self, mut found: Diagnosis, failure: &Failure<'_>, created: Time) -> Diagnosis {
        let Some(cause) = found.cause().map(|link| link.fact.time()) else { return found };
        let template = template::path_in(failure.workload);
        let edits = self.past.edits_before(failure.workload, created);
        let edits = edits.filter(|edit| edit.changes(&template) || edit.changes("spec.replicas"));
        let is_release = found.chain.iter().any(|link| link.fact.object() == failure.workload);
        let deletions = self.past.workload(failure.workload).into_iter().flat_map(|it| &it.deletions);
        // A watch log does not say who deleted a pod. After a release that is its controller.
        let deletions = deletions.filter(|it| {
            it.time <= created + DISORDER && it.writer.as_ref().map_or(!is_release, |it| !it.is_machinery())
        });
        let is_after = |time: Time| time > cause && created.since(time) < NODE_GRACE;
        let edit = edits.filter(|edit| is_after(edit.time)).max_by_key(|edit| edit.time);
        let deletion = deletions
            .filter(|it| is_after(it.time) && (it.writer.is_some() || edit.is_none()))
            .max_by_key(|it| it.time);
        let act = edit.into_iter().chain(deletion).max_by_key(|act| act.time);
        let act = act.map(|act| self.behind(act).guilty_edit().unwrap_or(act).clone());
        found
            .triggers
            .extend(act.filter(|act| act.time > cause && !found.chain.iter().any(|link| link.fact.time() == act.time)));
        found
    }
}

pub(super) fn is_initializing(pod: &Object) -> bool {
    pod.view::<Pod>().is_ok_and(|pod| pod.status.init_container_statuses.iter().any(|it| it.state.running.is_some()))
}

/// How long the probes of `pod` give it to start.
fn probe_delay(pod: &Object) -> Duration {
    let spec = pod.value_at("/spec").unwrap_or_default();
    let of_container = |container: &serde_json::Value| {
        let number = |path, default| container.at(path).as_i64().unwrap_or(default);
        let tries = if container["startupProbe"].is_null() { 0 } else { number("/startupProbe/failureThreshold", 3) };
        let delays = [
            "/startupProbe/initialDelaySeconds",
            "/readinessProbe/initialDelaySeconds",
            "/readinessProbe/periodSeconds",
        ];
        let startup = tries.saturating_mul(number("/startupProbe/periodSeconds", 10));
        seconds(delays.iter().fold(startup, |sum, path| sum.saturating_add(number(path, 0))).min(i32::MAX.into()))
    };
    spec.items("/containers").iter().map(of_container).max().unwrap_or_default()
}
