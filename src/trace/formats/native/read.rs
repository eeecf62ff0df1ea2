//! Reading a native log, from its start or from a checkpoint.

use std::io::{self, Read, SeekFrom};
use std::sync::Arc;
use std::time::Duration;

use super::frame::{self, CHECKPOINT, END, END_FRAME_BYTES, EVENTS, FILE_HEADER_BYTES, Found, Frame, INDEX, REQUESTS};
use super::layout::{self, Checkpoint, Index, StoredEvent, StoredRequest};
use crate::error::{Error, Result};
use crate::object::{Cluster, Time};
use crate::trace::files::{Input, unreadable};
use crate::trace::formats::item::{Item, Parsed, Parser};
use crate::trace::formats::watch::Record;
use crate::trace::inventory::{Inventory, Marker};
use crate::trace::moment::Moment;
use crate::trace::reading::Reading;
use crate::trace::request::Request;

pub(in crate::trace) struct Reader {
    name: String,
    cluster: Cluster,
    /// `None` at the end.
    source: Option<Box<dyn Read>>,
    /// Where the frame that is being read begins, and where the next does.
    offsets: (u64, u64),
    /// Whether the reader began at a checkpoint, and is still in it. All others repeat what it knows.
    in_checkpoint: bool,
    payload: Vec<u8>,
    taken: usize,
    /// The payload of the frame of requests that goes with `payload`, and how much of it has been taken.
    requests: (Vec<u8>, usize),
    /// The last frame, if it was one of requests.
    next_requests: Vec<u8>,
}

impl Reader {
    pub fn open(input: &Input) -> Result<Self> {
        let mut source = input.open()?;
        match frame::read_file_header(&mut source) {
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                Err(Error::new(error).at(&input.name).help("read it with a newer kreplay"))
            }
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(unreadable(&input.name, &error)),
            _ => Ok(Self::at(input, source, FILE_HEADER_BYTES as u64, false)),
        }
    }

    /// A reader at the last checkpoint that lies `lead_in` or more before `moment`, and what it skipped.
    pub fn near(input: &Input, moment: Moment, lead_in: Duration) -> Result<Option<(Self, Reading)>> {
        let checkpoints = index(input).unwrap_or_default().checkpoints;
        let time_of = |checkpoint: &Checkpoint| Time::from(checkpoint.time);
        let is_before = |checkpoint: &&Checkpoint| match moment {
            Moment::Event(number) => checkpoint.events < number,
            _ => moment.time(checkpoint.start.into()).is_some_and(|time| time_of(checkpoint) <= time),
        };
        let earlier = || checkpoints.iter().rev().filter(is_before);
        let Some(last) = earlier().next() else { return Ok(None) };
        let time = moment.time(last.start.into()).unwrap_or(time_of(last));
        let Some(chosen) = earlier().find(|checkpoint| time_of(checkpoint) + lead_in <= time) else { return Ok(None) };

        let source = input.raw_from(SeekFrom::Start(chosen.offset)).map_err(|error| unreadable(&input.name, &error))?;
        let (events, inferred_times) = (chosen.events, chosen.inferred_times);
        let span = Some((chosen.start.into(), time_of(chosen)));
        Ok(Some((
            Self::at(input, source, chosen.offset, true),
            Reading { events, inferred_times, span, ..Reading::default() },
        )))
    }

    fn at(input: &Input, source: Box<dyn Read>, offset: u64, in_checkpoint: bool) -> Self {
        let (name, cluster) = (input.name.clone(), input.cluster);
        Self {
            name,
            cluster,
            source: Some(source),
            offsets: (offset, offset),
            in_checkpoint,
            payload: Vec::new(),
            taken: 0,
            requests: Default::default(),
            next_requests: Vec::new(),
        }
    }

    /// Reads one more frame, and returns what is wrong with it if the next can still be read.
    fn read_frame(&mut self, mut source: Box<dyn Read>) -> io::Result<Option<Parsed>> {
        self.offsets.0 = self.offsets.1;
        let requests = std::mem::take(&mut self.next_requests);
        let frame = match Frame::read(&mut source)? {
            Found::Frame(frame) => frame,
            Found::Damaged(size) => {
                self.offsets.1 += size as u64;
                self.source = Some(source);
                return Ok(Some(self.damage("it fails its checksum")));
            }
        };
        self.offsets.1 += frame.size() as u64;
        self.in_checkpoint &= frame.kind == CHECKPOINT;
        if frame.kind == END {
            let more = source.read(&mut [0])? > 0;
            return Ok(more.then(|| self.damage("it is the last, and more follows; give each log as its own file")));
        }
        if frame.kind == EVENTS || self.in_checkpoint {
            (self.taken, self.requests) = (0, (requests, 0));
            frame.unpack(&mut self.payload)?;
        } else if frame.kind == REQUESTS {
            frame.unpack(&mut self.next_requests)?;
        }
        self.source = Some(source);
        Ok(None)
    }

    fn read_event(&mut self) -> Result<Record> {
        let decoded = bincode::borrow_decode_from_slice(&self.payload[self.taken..], layout::config());
        let (stored, length): (StoredEvent<'_>, _) = decoded.map_err(Error::new)?;
        let mut event = stored.restore(self.cluster)?;
        event.request = self.take_request()?.map(Arc::new);
        self.taken += length;
        Ok(Record { event, is_timed: true })
    }

    /// The request of the event that is being read.
    fn take_request(&mut self) -> Result<Option<Request>> {
        let (payload, taken) = &mut self.requests;
        if *taken == payload.len() {
            return Ok(None);
        }
        let decoded = bincode::borrow_decode_from_slice(&payload[*taken..], layout::config());
        let (stored, length): (StoredRequest<'_>, _) = decoded.map_err(Error::new)?;
        if stored.event_offset as usize != self.taken {
            return Ok(None);
        }
        *taken += length;
        Ok(stored.restore())
    }

    fn damage(&mut self, problem: impl std::fmt::Display) -> Parsed {
        Parsed::Damage(Error::new(format!("this frame is damaged: {problem}")).at(self.position()))
    }
}

impl Parser for Reader {
    fn next(&mut self) -> Result<Option<Parsed>> {
        while self.taken == self.payload.len() {
            let Some(source) = self.source.take() else { return Ok(None) };
            match self.read_frame(source) {
                Ok(None) => {}
                Ok(damage) => return Ok(damage),
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    return Ok(Some(Parsed::CutOff(self.position())));
                }
                Err(error) => return Ok(Some(self.damage(error))),
            }
        }
        Ok(Some(match self.read_event() {
            Ok(record) => Parsed::Item(Item::Event(record)),
            Err(error) => {
                self.taken = self.payload.len();
                self.damage(error)
            }
        }))
    }

    fn position(&mut self) -> String {
        format!("{}, byte {}", self.name, self.offsets.0)
    }
}

/// Adds the log's own inventory to `inventory`, unless it has none or none that looked for all of the `markers`.
pub(in crate::trace) fn recall_inventory(input: &Input, markers: &[Marker], inventory: &mut Inventory) -> bool {
    let Some(index) = index(input) else { return false };
    let marks_of = |marker: &Marker| index.marks.iter().find(|(name, _)| name == marker.name);
    let Some(marks) = markers.iter().map(marks_of).collect::<Option<Vec<_>>>() else { return false };

    for (marker, (_, scopes)) in markers.iter().zip(marks) {
        let scopes = scopes.iter().map(|scope| scope.restore(input.cluster));
        inventory.marks.extend(scopes.filter_map(|scope| Some((marker.name, scope.cluster, scope.kind?))));
    }
    for (all, own) in [
        (&mut inventory.seen, index.seen),
        (&mut inventory.listed, index.listed),
        (&mut inventory.unknown, index.unknown),
    ] {
        all.extend(own.iter().map(|scope| scope.restore(input.cluster)));
    }
    true
}

/// The index of a whole file. Without one the file is read from its start, which reports whatever is wrong.
fn index(input: &Input) -> Option<Index> {
    frame::read_file_header(&mut input.raw_from(SeekFrom::Start(0)).ok()?).ok()?;
    let payload = |position, kind| match Frame::read(&mut input.raw_from(position).ok()?).ok()? {
        Found::Frame(frame) if frame.kind == kind => {
            let mut payload = Vec::new();
            frame.unpack(&mut payload).ok().map(|()| payload)
        }
        _ => None,
    };
    let offset = u64::from_le_bytes(payload(SeekFrom::End(-(END_FRAME_BYTES as i64)), END)?.try_into().ok()?);
    let (index, _) = bincode::decode_from_slice(&payload(SeekFrom::Start(offset), INDEX)?, layout::config()).ok()?;
    Some(index)
}
