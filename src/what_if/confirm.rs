//! Testing each cause that `verify` names, by leaving it out.

use super::Incident;
use super::history::History;
use super::slice::{EventsByMember, Slice};
use super::trial::Trial;
use crate::analysis::{Cause, Problem};
use crate::error::{Error, Result};

impl Incident<'_> {
    /// Says of each of the `problems` how it fares without its cause. The trace is read once for all.
    pub fn confirm(&self, problems: &mut [Problem]) -> Result<()> {
        let dependencies = self.dependencies();
        // Only this problem is asked about, so what else the cause may bear on is not simulated.
        let slice_of = |problem: &Problem| {
            problem.cause.as_ref().filter(|cause| cause.is_change())?;
            Some(self.slice_with(&dependencies, Default::default(), std::slice::from_ref(problem)))
        };
        let slices: Vec<Option<Slice>> = problems.iter().map(slice_of).collect();
        let events =
            self.events_of(Slice(slices.iter().flatten().flat_map(|slice| slice.0.iter().cloned()).collect()))?;
        let events = EventsByMember::new(events);
        for (problem, slice) in problems.iter_mut().zip(slices) {
            let Some(cause) = problem.cause.clone() else { continue };
            let Some(slice) = slice else {
                problem.what_if = vec!["not tested: a part that stopped is no change to leave out".into()];
                continue;
            };
            let own = events.of(&slice);
            let (is_confirmed, lines) = self
                .test(problem, &cause, History::new(self, slice, own))
                .unwrap_or_else(|error| (false, vec![format!("not tested: {}", error.one_line())]));
            problem.what_if = lines;
            problem.cause = Some(Cause { basis: if is_confirmed { "confirmed" } else { cause.basis }, ..cause });
        }
        Ok(())
    }

    /// Whether `problem` goes without `cause`, and the sentences that say so.
    fn test(&self, problem: &Problem, cause: &Cause, history: History) -> Result<(bool, Vec<String>)> {
        let position = history.writes.iter().rposition(|write| (&write.key, write.time) == (&cause.object, cause.time));
        let position =
            position.ok_or_else(|| Error::new("the cause is not known to be a write from outside Kubernetes"))?;
        self.check_known(&history.writes[position])?;
        let (left_out, problems) = (vec![position], vec![problem.clone()]);
        let answer =
            Trial { incident: self, history, left_out, fix: None, problems, unrelated: Vec::new() }.answer()?;
        let outcomes = [
            (&answer.gone, "confirmed: without this change the problem is gone"),
            (&answer.remaining, "not confirmed: the problem remains without this change"),
            (&answer.undecided, "undecided"),
            (&answer.unreproduced, "not reproduced"),
        ];
        let told = outcomes.into_iter().find_map(|(all, words)| {
            Some([words.to_owned()].iter().chain(&all.first()?.notes).cloned().collect::<Vec<_>>().join("; "))
        });
        let has_verdict = !answer.gone.is_empty() || !answer.remaining.is_empty();
        let assumptions = answer.assumptions.iter().filter(|_| has_verdict).cloned();
        Ok((!answer.gone.is_empty(), told.into_iter().chain(assumptions).collect()))
    }
}
