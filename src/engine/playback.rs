//! Feeding a trace's events to an engine, up to a moment.

use std::time::Duration;

use super::{Engine, Observer, Replayed};
use crate::error::Result;
use crate::object::{Packer, Set, Time};
use crate::store::redact::Redactor;
use crate::trace::{Event, Events, Fact, Moment, Origin, Reading, Scope};

/// How far past the last event a moment may lie, so that the last second can be named.
const END_SLACK: Duration = Duration::from_secs(1);

/// Sampling ends this long before a moment, so that what is wanted then has its exact times.
const NEAR_STOP: Duration = Duration::from_secs(5);

/// A replay that can stop at a moment, and go on from there.
pub(crate) struct Playback<O> {
    pub engine: Engine<O>,
    events: Events,
    redactor: Option<Redactor>,
    packer: Packer,
    /// The next event, read ahead to see whether it lies past the moment.
    next: Option<Event>,
    /// The kinds that only this run makes. That the trace has unknown objects of such a kind is ignored.
    own_scopes: Set<Scope>,
    /// Where it is to stop, if before the end.
    stop: Option<Moment>,
    /// How many recorded events have been applied.
    applied: u64,
    /// The times of the first and the last of them.
    span: Option<(Time, Time)>,
}

impl<O: Observer> Playback<O> {
    /// A playback that has applied none of `events` yet. `engine_at` is given the time of the first.
    pub(super) fn new(
        mut events: Events,
        redactor: Option<Redactor>,
        own_scopes: Set<Scope>,
        engine_at: impl FnOnce(Time) -> Result<Engine<O>>,
    ) -> Result<Self> {
        let &Reading { events: applied, span, .. } = events.reading();
        let Some(first) = events.next().transpose()? else { return Err(events.reading().no_events()) };
        let mut engine = engine_at(first.time)?;
        own_scopes.iter().for_each(|scope| engine.commit(&Event::inferred(first.time, Fact::Listed(scope.clone()))));
        Ok(Self {
            engine,
            events,
            redactor,
            packer: Packer::default(),
            next: Some(first),
            own_scopes,
            stop: None,
            applied,
            span,
        })
    }

    /// Plays up to `moment`, or to the end, and lets the engine settle there.
    pub(super) fn stop_at(mut self, moment: Option<Moment>) -> Result<Self> {
        self.stop = moment;
        self.apply_until(moment)?;
        let mut end = self.engine.now();
        if let Some(moment) = moment {
            let time = self.span.and_then(|(start, _)| moment.time(start));
            let is_inside = match moment {
                Moment::Event(number) => number > 0 && number == self.applied,
                _ => time.is_some_and(|time| self.next.is_some() || time <= end + END_SLACK),
            };
            if !is_inside {
                // The rest of the trace is read, to say what it spans.
                let damage = self.events.find_map(Result::err);
                return Err(damage.unwrap_or_else(|| self.events.reading().outside(moment)));
            }
            end = time.unwrap_or(end);
        }
        self.engine.advance_to(end)?;
        Ok(self)
    }

    /// Applies the events up to `moment`, or all of them. The clock stays at the last.
    pub fn apply_until(&mut self, moment: Option<Moment>) -> Result<()> {
        while let Some(mut event) =
            self.next.take_if(|event| !moment.is_some_and(|moment| moment.is_passed(event, self.events.reading())))
        {
            if event.origin == Origin::Recorded {
                (self.applied, self.span) = (self.events.reading().events, self.events.reading().span);
            }
            if let Some(redactor) = &self.redactor {
                redactor.redact(&mut event.fact)?;
            }
            if let Fact::Added(object) | Fact::Modified(object) = &mut event.fact {
                let store = self.engine.store();
                self.packer.pack(object, store.get(object.key()), store.len());
            }
            if self.engine.is_sampling() && self.is_near_end(event.time) {
                self.engine.follow_to_the_end();
            }
            if !self.is_unknown_of_derived_kind(&event.fact) {
                self.engine.apply(event)?;
            }
            self.next = self.events.next().transpose()?;
        }
        Ok(())
    }

    /// The time of the next event, unless the trace has ended.
    pub fn next_time(&self) -> Option<Time> {
        self.next.as_ref().map(|event| event.time)
    }

    pub(super) fn events(&mut self) -> &mut Events {
        &mut self.events
    }

    /// What has been read, up to the last event that was applied.
    pub fn reading(&self) -> Reading {
        Reading { events: self.applied, span: self.span, ..self.events.reading().clone() }
    }

    pub(super) fn finish(self) -> Replayed<O> {
        Replayed { reading: self.reading(), engine: self.engine }
    }

    fn is_near_end(&self, now: Time) -> bool {
        let stop = self.stop.zip(self.span).and_then(|(moment, (start, _))| moment.time(start));
        self.events.is_near_end() || stop.is_some_and(|stop| stop.since(now) < NEAR_STOP)
    }

    fn is_unknown_of_derived_kind(&self, fact: &Fact) -> bool {
        matches!(fact, Fact::Unknown(key) if self.own_scopes.contains(&Scope::kind(key.cluster(), key.kind())))
    }
}
