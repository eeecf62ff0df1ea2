//! Writing a native log.

use std::io::{self, Write};

use super::frame::{self, CHECKPOINT, END, EVENTS, FILE_HEADER_BYTES, Frame, INDEX, REQUESTS};
use super::layout::{self, Checkpoint, Index, StoredEvent, StoredRequest};
use crate::object::Set;
use crate::trace::event::{Event, Fact, Origin, Scope};
use crate::trace::inventory::{Inventory, Marker};
use crate::trace::reading::Reading;

/// How much a frame holds before it is packed. zstd looks back about as far.
const FRAME_BYTES: usize = 2 << 20;

/// Checkpoints are at least this far apart.
const CHECKPOINT_DISTANCE: usize = 4 << 20;

/// Between two checkpoints, the events are at least this many times the size of the first.
const EVENTS_PER_CHECKPOINT: usize = 4;

pub(in crate::trace) struct Writer<W> {
    out: W,
    offset: u64,
    pending: Vec<u8>,
    /// The requests of the pending events.
    requests: Vec<u8>,
    /// How many more bytes of events come before the next checkpoint.
    until_checkpoint: usize,
    checkpoints: Vec<Checkpoint>,
    written: Reading,
    inventory: Inventory,
    markers: Vec<Marker>,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W, markers: Vec<Marker>) -> io::Result<Self> {
        frame::write_file_header(&mut out)?;
        Ok(Self {
            out,
            offset: FILE_HEADER_BYTES as u64,
            pending: Vec::new(),
            requests: Vec::new(),
            until_checkpoint: CHECKPOINT_DISTANCE,
            checkpoints: Vec::new(),
            written: Reading::default(),
            inventory: Inventory::default(),
            markers,
        })
    }

    pub fn write(&mut self, event: &Event) -> io::Result<()> {
        self.inventory.see(&event.fact, &self.markers);
        if event.origin != Origin::Inferred {
            self.written.count(event);
        }
        let length = self.append(EVENTS, event)?;
        self.until_checkpoint = self.until_checkpoint.saturating_sub(length);
        Ok(())
    }

    pub fn wants_checkpoint(&self) -> bool {
        self.until_checkpoint == 0
    }

    /// Writes `state`, which is all that the events so far come to.
    pub fn checkpoint(&mut self, state: Vec<Fact>) -> io::Result<()> {
        let Some((start, time)) = self.written.span else { return Ok(()) };
        self.end_frame(EVENTS)?;
        let Reading { events, inferred_times, .. } = self.written;
        self.checkpoints.push(Checkpoint {
            offset: self.offset,
            events,
            inferred_times,
            start: start.into(),
            time: time.into(),
        });
        let mut size = 0;
        for fact in state {
            size += self.append(CHECKPOINT, &Event::inferred(time, fact))?;
        }
        self.until_checkpoint = CHECKPOINT_DISTANCE.max(size * EVENTS_PER_CHECKPOINT);
        self.end_frame(CHECKPOINT)
    }

    /// Makes what has been written so far readable.
    #[cfg(feature = "live")]
    pub fn flush(&mut self) -> io::Result<()> {
        self.end_frame(EVENTS)?;
        self.out.flush()
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.end_frame(EVENTS)?;
        let stored = |scopes: &Set<Scope>| scopes.iter().map(Into::into).collect();
        let marks_of = |name| {
            let marks = self.inventory.marks.iter().filter(|(own, ..)| *own == name);
            marks.map(|&(_, cluster, kind)| (&Scope::kind(cluster, kind)).into()).collect()
        };
        let index = Index {
            seen: stored(&self.inventory.seen),
            listed: stored(&self.inventory.listed),
            unknown: stored(&self.inventory.unknown),
            marks: self.markers.iter().map(|marker| (marker.name.into(), marks_of(marker.name))).collect(),
            checkpoints: self.checkpoints,
        };
        let index = bincode::encode_to_vec(index, layout::config()).map_err(io::Error::other)?;
        Frame::new(INDEX, &index)?.write(&mut self.out)?;
        Frame::new(END, &self.offset.to_le_bytes())?.write(&mut self.out)?;
        self.out.flush()
    }

    fn append(&mut self, kind: u8, event: &Event) -> io::Result<usize> {
        if let Some(request) = &event.request {
            let stored = StoredRequest::new(self.pending.len() as u32, request);
            bincode::encode_into_std_write(stored, &mut self.requests, layout::config()).map_err(io::Error::other)?;
        }
        let stored = StoredEvent::from(event);
        let length =
            bincode::encode_into_std_write(stored, &mut self.pending, layout::config()).map_err(io::Error::other)?;
        if self.pending.len() + self.requests.len() >= FRAME_BYTES {
            self.end_frame(kind)?;
        }
        Ok(length)
    }

    fn end_frame(&mut self, kind: u8) -> io::Result<()> {
        for (kind, payload) in [(REQUESTS, &mut self.requests), (kind, &mut self.pending)] {
            if !payload.is_empty() {
                let frame = Frame::new(kind, payload)?;
                payload.clear();
                self.offset += frame.size() as u64;
                frame.write(&mut self.out)?;
            }
        }
        Ok(())
    }
}
