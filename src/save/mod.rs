//! Saving events as a trace: whole, cut, or redacted.

mod convert;
mod cut;

use std::io::{self, Write};

pub(crate) use convert::Conversion;

use crate::object::Time;
use crate::store::Store;
use crate::trace::{Encoding, Event, Marker, TraceWriter};

/// A trace that is being written, with the state that it has come to.
pub(crate) struct Saver {
    writer: TraceWriter,
    store: Store,
    /// The time of the last event.
    time: Time,
}

impl Saver {
    pub fn new(encoding: Encoding, out: Box<dyn Write>, markers: Vec<Marker>) -> io::Result<Self> {
        Ok(Self { writer: TraceWriter::new(encoding, out, markers)?, store: Store::default(), time: Time::EPOCH })
    }

    pub fn save(&mut self, event: &Event) -> io::Result<()> {
        self.time = event.time;
        self.store.apply(event).for_each(drop);
        self.writer.write(event)?;
        self.writer.offer_checkpoint(|| self.store.restate())
    }

    /// Saves `lines` of another format in place of `event`.
    pub fn save_as(&mut self, lines: &[String], event: &Event) -> io::Result<()> {
        self.store.apply(event).for_each(drop);
        lines.iter().try_for_each(|line| self.writer.write_line(line))
    }

    /// Saves all that `earlier` knows as of `time`, so that what follows replays without what came before.
    pub fn begin_with(&mut self, earlier: &Store, time: Time) -> io::Result<()> {
        earlier.restate().into_iter().try_for_each(|fact| self.save(&Event::new(time, fact)))
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    #[cfg(feature = "live")]
    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }

    /// Ends the file, and returns the state at its end.
    pub fn finish(self) -> io::Result<Store> {
        self.writer.finish().map(|()| self.store)
    }
}
