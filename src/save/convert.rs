//! Copying a trace, or a part of it, to another format.

use std::io;
use std::sync::Arc;

use super::Saver;
use super::cut::Cut;
use crate::error::{Error, Result};
use crate::store::Store;
use crate::store::redact::{Redaction, Redactor};
use crate::trace::{Census, Event, Fact, Moment, Origin, Reading, Scope, Trace};

/// What to keep of a trace.
pub(crate) struct Conversion {
    pub from: Option<Moment>,
    pub to: Option<Moment>,
    pub namespaces: Vec<String>,
    pub kinds: Vec<String>,
    pub redact: bool,
}

impl Conversion {
    /// Saves the events of `trace`, and returns what was read.
    pub fn run<E: From<Error> + From<io::Error>>(&self, trace: &Trace, saver: &mut Saver) -> Result<Reading, E> {
        let census = Census::take(trace, &[])?;
        let cut = Cut::new(&self.namespaces, &self.kinds, &census)?;
        let must_state_coverage = !(trace.implies_its_coverage() && cut.is_whole() && self.from.or(self.to).is_none());
        let redactor = self.redact.then(|| Redactor::new(Redaction::Configuration));
        let mut events = trace.events_with(&census)?;
        // The state that the events before `from` come to, until it has been saved.
        let mut before = Some(Store::default());

        while let Some(mut event) = events.next().transpose()? {
            let reading = events.reading();
            let start = reading.span.map_or(event.time, |(start, _)| start);
            let time_of = |moment: Option<Moment>| moment.and_then(|moment| moment.time(start));
            let is_late = self.to.is_some_and(|to| to.is_passed(&event, reading));
            let is_early = match self.from {
                Some(Moment::Event(number)) => reading.events < number,
                from => time_of(from).is_some_and(|from| event.time < from),
            };
            if !is_early && let Some(state) = before.take() {
                let opening = time_of(self.from).map_or(event.time, |from| from.max(start));
                if time_of(self.to).map_or(is_late, |to| to < opening) {
                    return Err(Error::new("--to lies before --from, or before the trace's start").into());
                }
                saver.begin_with(&state, opening)?;
            }
            if is_late {
                let quiet_until = time_of(self.to).filter(|_| !is_early);
                let bookmark = |time| Event::new(time, Fact::Bookmark(Scope::cluster(event.fact.cluster())));
                quiet_until.into_iter().try_for_each(|time| saver.save(&bookmark(time)))?;
                break;
            }
            if must_state_coverage {
                event.origin = Origin::Recorded;
            }
            if let Some(redactor) = &redactor {
                redactor.redact(&mut event.fact)?;
                event.request.iter_mut().for_each(|request| Arc::make_mut(request).patch = None);
            }
            for fact in cut.keep(&event.fact) {
                let event = Event { fact, ..event.clone() };
                match &mut before {
                    Some(state) => state.apply(&event).for_each(drop),
                    None => saver.save(&event)?,
                }
            }
        }
        let reading = events.reading().clone();
        match (before, self.from) {
            (None, _) => {
                // A file that says nothing of its coverage would be taken for a watch from its start.
                if must_state_coverage && !saver.store.has_coverage() {
                    let cluster = census.clusters().next().unwrap_or_default();
                    saver.save(&Event::new(saver.time, Fact::Gap(Scope::cluster(cluster))))?;
                }
                Ok(reading)
            }
            (Some(_), Some(from)) if reading.events > 0 => Err(reading.outside(from).into()),
            (Some(_), _) => Err(reading.no_events().into()),
        }
    }
}
