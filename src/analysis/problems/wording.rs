//! A problem's symptoms in words.

use crate::analysis::causes::Evidence;
use crate::analysis::symptoms::Symptom;
use crate::analysis::verify::Failure;
use crate::kinds::Sign;
use crate::object::{Key, Kind, Set};

/// What users suffered from `symptom`, in a few words that a span of time can follow.
pub(super) fn summary(symptom: &Symptom) -> String {
    use Sign::*;
    let spell = &symptom.spell;
    let what = match spell.sign() {
        NoEndpoints => "served nothing",
        Isolated => "could not be reached",
        UndeclaredPort => "led to a port that no container declares",
        NoBackend => "had no backend",
        NoAddress => "had no load balancer address",
        Down => "had no available pod",
        Degraded => "lacked pods",
        RollingOut | AbandonedRelease => "could not roll out",
        Refused => "could not create pods",
        Churn => "kept replacing what it had made",
        JobFailed | PodFailed => "failed",
        MissedRuns => "missed its runs",
        Overrunning => "had Jobs that did not end in time",
        Unbound => "had no volume",
        NodeNotReady => "was not ready",
        NodePressure => "was under pressure",
        EvictionRefused => "could not be drained",
        Forbidden => "kept getting 403",
        DeletedInUse => "was deleted while in use",
        HeldDeletion => "could not finish terminating",
        FailingCondition => "reported a failure",
        GenerationLag => "went unseen by its controller",
        Fight => "was changed back and forth",
        Unscheduled | Unschedulable => "was not scheduled",
        Starting | CannotPull | CannotConfigure => "could not start",
        Restarting | CrashLoop => "kept crashing",
        OutOfMemory => "ran out of memory",
        Unready => "was not ready",
        Evicted => "was evicted",
    };
    match &spell.workload {
        workload if spell.is_of_pod() && *workload != spell.key => {
            format!("{workload} had pods that {}", what.replacen("was ", "were ", 1))
        }
        workload if spell.sign() == JobFailed && *workload != spell.key => format!("{workload} had failing Jobs"),
        _ => format!("{} {what}", spell.key),
    }
}

/// What the controllers did wrong, in a few words that a span of time can follow.
pub(super) fn failure(failure: Failure) -> String {
    match failure {
        Failure::AllSilent { .. } => "no controller wrote anything".into(),
        Failure::SchedulerSilent { .. } => "no pod was scheduled".into(),
        Failure::FellBehind { reconciler, .. } => format!("the {reconciler} controller fell behind"),
        Failure::LeftWrong { reconciler, .. } => format!("the {reconciler} controller left a wrong value in place"),
        Failure::ImpossibleChange => {
            "the trace, which may be damaged or mix two clusters, has an impossible change".into()
        }
    }
}

/// One sentence for each way in which each workload suffered. The `symptoms` are ranked, worst first.
pub(super) fn evidence(symptoms: &[&Symptom]) -> Vec<String> {
    let mut told = Set::<(&Key, bool)>::default();
    let mut sentences = Set::default();
    for Symptom { spell, diagnosis, .. } in symptoms {
        let cause = diagnosis.cause().map(|link| link.fact.time());
        let own = (&spell.key, &spell.workload, &spell.trouble.detail, spell.from);
        let states = diagnosis.chain.iter().filter_map(|link| match &link.fact {
            Evidence::State { object, workload, detail, since } => Some((object, workload, detail, *since)),
            Evidence::Edit(_) => None,
        });
        for (object, workload, detail, since) in [own].into_iter().chain(states) {
            let is_cause = object.kind() == Kind::NODE && Some(since) == cause;
            // One pod or Job stands for the others of its workload.
            if !is_cause && (object == workload || told.insert((workload, object.kind() == Kind::POD))) {
                sentences.insert(format!("{object} {detail}"));
            }
        }
        if let Some(Evidence::Edit(step)) =
            diagnosis.chain.iter().rev().skip(1).map(|link| &link.fact).find(|it| it.object().kind() == Kind::POD)
            && told.insert((&spell.workload, true))
        {
            sentences.insert(format!("{} {}", step.key, step.phrase()));
        }
    }
    sentences.into_iter().collect()
}
