//! Replaying for a verdict: once with every reconcile, or sampled and then again around any suspect.

use std::time::Duration;

use super::Verifier;
use super::focus::Focus;
use super::screening::Screening;
use crate::engine::{Observer, Replay, Replayed, Shadowed};
use crate::error::Result;

/// How closely the real controllers are watched. Findings and problems are the same either way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scrutiny {
    /// Every write is timed and counted.
    EveryWrite,
    /// Only those that may be late are, so the verdict's table of controllers is of no use.
    LateWrites,
}

impl Replay<'_> {
    /// Replays for a verdict, and for any `other` observer of the events. If only some `namespaces` are of interest,
    /// the verdict may say nothing of the rest.
    pub(crate) fn verified<O: Observer + Clone>(
        self,
        tolerance: Duration,
        scrutiny: Scrutiny,
        namespaces: &[String],
        other: Option<O>,
    ) -> Result<Replayed<(Verifier, Option<O>)>> {
        if scrutiny == Scrutiny::EveryWrite {
            return self.observed_by((Verifier::new(tolerance), other));
        }
        let screener = Verifier { screening: Some(Screening::new(tolerance)), ..Verifier::new(tolerance) };
        let sampling = Screening::new(tolerance).sampling(None);
        let focused = self.shadowing(Shadowed::In(namespaces));
        let (prepared, mut first) = focused.in_one_pass(|| (screener.clone(), other.clone()), &sampling)?;

        let (start, end) = (first.start(), first.engine.now());
        let (verifier, _) = first.engine.observer_mut();
        let mut screening = verifier.screening.take().expect("it has watched this pass");
        let (unscheduled, _) = verifier.scheduling.clone().finish(end);
        let has_suspects = screening.finish(end, &unscheduled);
        // What a sample passes over is too short to be a finding, so nothing went unchecked.
        verifier.lateness.longest_rests.clear();

        let (verifier, _) = first.engine.observer();
        let is_unexplained = || {
            let silences = verifier.lateness.reactions.silences();
            let focus = Focus {
                namespaces,
                may_have_stopped: silences.iter().any(|it| it.overlap(start, end) > tolerance / 2),
            };
            verifier.diagnosed(end, first.engine.store()).iter().any(|symptom| focus.cannot_explain(symptom))
        };
        if !namespaces.is_empty() && (has_suspects || is_unexplained()) {
            drop(first);
            return self.verified(tolerance, scrutiny, &[], other);
        }
        if !has_suspects {
            return Ok(first);
        }
        let sampling = screening.sampling(verifier.lateness.first_revocation());
        let (verifier, other) = first.engine.into_observer();
        let timer = Verifier { only_times: true, ..Verifier::new(tolerance) };
        let mut second = prepared.observed_by((timer, None), Some(sampling))?;
        let observers = second.engine.observer_mut();
        *observers = (Verifier { lateness: observers.0.lateness.clone(), ..verifier }, other);
        Ok(second)
    }
}
