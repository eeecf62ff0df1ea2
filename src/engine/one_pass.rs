//! Replaying a trace without reading it for a census first.
//!
//! What a trace covers and who wrote in it mostly shows in its beginning. So the replay is set up by the census of
//! that, and the whole one is taken on the way. Should the two come to differ, the replay begins again.

use super::mode::TraceContents;
use super::replay::Prepared;
use super::{Observer, Replay, Replayed, Sampling};
use crate::error::Result;
use crate::trace::{Census, Events, Fact, Moment};

/// How many changes make the beginning. A first list has none, and so is read whole.
const BEGINNING: usize = 2_000;

impl<'a> Replay<'a> {
    /// As [`Prepared::observed_by`], with what is needed to play the trace again.
    pub(crate) fn in_one_pass<O: Observer>(
        self,
        observer: impl Fn() -> O,
        sampling: &Sampling,
    ) -> Result<(Prepared<'a>, Replayed<O>)> {
        let prepared = if self.until.is_none() && self.trace.can_be_tallied()? {
            match self.guess(observer(), sampling)? {
                (prepared, Some(run)) => return Ok((prepared, run)),
                (prepared, None) => prepared,
            }
        } else {
            self.prepared()?
        };
        let run = prepared.observed_by(observer(), Some(sampling.clone()))?;
        Ok((prepared, run))
    }

    /// Takes the whole census. If that of the beginning was as good, the replay has been made meanwhile.
    fn guess<O: Observer>(self, observer: O, sampling: &Sampling) -> Result<(Prepared<'a>, Option<Replayed<O>>)> {
        let tallied = |census: &Census| self.trace.events_with(census).map(|it| it.tallied(self.registry.markers()));
        let so_far = |events: &Events| {
            let census = events.census_so_far().expect("the events are tallied");
            Prepared { replay: self, contents: TraceContents { census } }
        };
        let read_on =
            |events: &mut Events| events.try_for_each(|event| event.map(drop)).map(|()| (so_far(events), None));

        let (mut beginning, mut changes) = (tallied(&Census::default())?, 0);
        while changes < BEGINNING {
            let Some(event) = beginning.next().transpose()? else { return Ok((so_far(&beginning), None)) };
            changes += usize::from(!matches!(event.fact, Fact::Added(_)));
        }
        let guessed = so_far(&beginning);
        if guessed.contents.census.fixes_times() {
            return read_on(&mut beginning);
        }

        let (census, setup) = (&guessed.contents.census, guessed.setup());
        let mut playback = guessed.start(guessed.setup(), tallied(census)?, observer, Some(sampling.clone()))?;
        let mut checked = beginning.reading().events;
        loop {
            checked = checked.saturating_mul(2);
            // An error may come of a wrong guess. If it does not, it comes again.
            if playback.apply_until(Some(Moment::Event(checked))).is_err() {
                return read_on(&mut beginning);
            }
            let now = so_far(playback.events());
            if !now.contents.census.reads_like(census) || now.setup() != setup {
                return read_on(playback.events());
            }
            if playback.next_time().is_none() {
                return Ok((now, Some(playback.stop_at(None)?.finish())));
            }
        }
    }
}
