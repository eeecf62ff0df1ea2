//! Finding the change that `OBJECT@TIME` names.

use super::Incident;
use super::history::{Act, History, OutsideWrite, is_unseen};
use crate::analysis::Subject;
use crate::error::{Error, Result};
use crate::object::{Key, Time};
use crate::world::end_of_second;

/// How many changes an error offers.
const OFFERED: usize = 5;

impl Incident<'_> {
    /// The one object that `subject` names. If there is none, the error has the changes nearest to `time`.
    pub fn find(&self, subject: &Subject, time: Time) -> Result<Key> {
        let mut subject = subject.clone();
        let keys = || self.survey.members.keys().chain(self.survey.pods.keys());
        keys().for_each(|key| subject.meet(key));
        subject.resolve(self.store).cloned().or_else(|error| {
            let near = keys().filter(|key| subject.may_concern(key)).map(|key| self.member(key)).collect();
            let history = self.history_of(self.dependencies().slice_for(near))?;
            Err(self.offer(error, history.writes.iter().filter(|write| subject.may_concern(&write.key)), time))
        })
    }

    /// The position in `history` of the last change to `key` at or before `time`. Times are shown in whole seconds,
    /// so one without a fraction stands for all of its second.
    pub(super) fn change_at(&self, history: &History, key: &Key, time: Time) -> Result<usize> {
        let (writes, shown) = (&history.writes, self.clock.show(time));
        let latest = if time == time.whole_seconds() { end_of_second(time) } else { time };
        let is_own = |write: &OutsideWrite| write.key == *key && write.is_change;
        let error = match writes.iter().rposition(|write| is_own(write) && write.time <= latest) {
            Some(position) if time.whole_seconds() <= self.end => {
                return self.check_known(&writes[position]).map(|()| position);
            }
            _ if !(self.start.whole_seconds()..=self.end).contains(&time) => {
                Error::new(format!("{time} is outside the trace, which lasts from {} to {}", self.start, self.end))
            }
            _ => Error::new(format!("no person or outside program changed {key} at or before {shown}")),
        };
        let has_own = writes.iter().any(is_own);
        Err(self.offer(error, writes.iter().filter(|write| is_own(write) || !has_own), time))
    }

    /// Fails unless the trace shows how the object was before `write`.
    pub(super) fn check_known(&self, write: &OutsideWrite) -> Result<()> {
        let OutsideWrite { key, time, act, target, .. } = write;
        let is_shown = match act {
            Act::Unseen => false,
            Act::Create(created) => !is_unseen(created) || created.value_at("/data").is_some(),
            _ => target.is_some(),
        };
        if is_shown {
            return Ok(());
        }
        let error = Error::new(format!(
            "the trace does not show {key} both before and after its change of {}",
            self.clock.show(*time)
        ));
        Err(error.help(format!(
            "add an earlier listing with --baseline, a watch log of {0}, or audit {0} at the level RequestResponse",
            key.kind().plural()
        )))
    }

    fn offer<'w>(&self, error: Error, writes: impl Iterator<Item = &'w OutsideWrite>, time: Time) -> Error {
        let mut changes: Vec<&OutsideWrite> = writes.filter(|write| write.is_change).collect();
        changes.sort_by_key(|write| write.time.since(time).max(time.since(write.time)));
        changes.truncate(OFFERED);
        changes.sort_by_key(|write| write.time);
        let lines: Vec<String> =
            changes.iter().map(|it| format!("{}  {}", self.clock.show_exactly(it.time), it.summary)).collect();
        if lines.is_empty() { error } else { error.note(format!("the nearest changes are\n{}", lines.join("\n"))) }
    }
}
