//! Splits a stream into JSON documents, and finds its way past whatever else is in it.

use std::io::{self, Read};

use memchr::memmem;

use super::input::{Input, unreadable};
use crate::error::{Error, Result};
use crate::object::MAX_OBJECT_BYTES;
use crate::object::json::{Cursor, Fault, FaultKind, Scan};

const CHUNK_BYTES: usize = 256 << 10;

/// An object of the largest size, and room for its envelope.
const MAX_DOCUMENT_BYTES: usize = MAX_OBJECT_BYTES + (64 << 10);

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// How the lines begin that kubectl and a terminal put between events.
const CHATTER: [&[u8]; 5] = [b"Warning:", b"error:", b"Error from server", b"^C", b"#"];

/// What came next in the stream.
pub(super) enum Piece<T> {
    Document(T),
    /// Something that was passed over without loss: a line of chatter, or a cut-off ending.
    Warning(Error),
    /// A document that cannot be read. The stream has moved past it.
    Damage(Error),
}

pub(super) struct Documents {
    name: String,
    source: Option<Box<dyn Read>>,
    buffer: Vec<u8>,
    /// How much of the buffer has been dealt with.
    offset: usize,
    /// The line and column of the byte at `counted`, both from zero.
    position: (usize, usize),
    counted: usize,
    found_document: bool,
    /// Whether the documents are the items of an array.
    in_array: bool,
    /// Whether compressed data broke off, and the user has not been told yet.
    source_broke_off: bool,
}

impl Documents {
    pub fn open(input: &Input) -> Result<Self> {
        Ok(Self {
            name: input.name.clone(),
            source: Some(input.open()?),
            buffer: Vec::new(),
            offset: 0,
            position: (0, 0),
            counted: 0,
            found_document: false,
            in_array: false,
            source_broke_off: false,
        })
    }

    /// Reads the next document with `read`, which may be called again once more text has arrived.
    pub fn next<T>(&mut self, read: impl Fn(&mut Cursor<'_>) -> Scan<T>) -> Result<Option<Piece<T>>> {
        match self.pass_separators()? {
            Some(b'{') => {}
            Some(_) => return self.pass_line().map(Some),
            None => return Ok(std::mem::take(&mut self.source_broke_off).then(|| self.cut_off(0))),
        }
        self.found_document = true;
        loop {
            let mut cursor = Cursor::new(self.rest());
            let fault = match read(&mut cursor) {
                Ok(document) => {
                    self.offset += cursor.offset();
                    return Ok(Some(Piece::Document(document)));
                }
                Err(fault) => fault,
            };
            let at_end = self.rest()[fault.offset..].iter().all(|&byte| is_blank(byte));
            if at_end && self.rest().len() > MAX_DOCUMENT_BYTES {
                let problem = format!("is larger than the limit of {} MiB", MAX_OBJECT_BYTES >> 20);
                return self.pass_damage(Fault { offset: 0, kind: FaultKind::Invalid(problem) }).map(Some);
            }
            if at_end && self.read_more()? {
                continue;
            }
            // A line that breaks off between two tokens swallows the next, so the fault shows up late.
            let fault = match memmem::find(&self.rest()[..fault.offset], b"\n{") {
                Some(offset) => Fault { offset, kind: FaultKind::BreaksOff { in_string: false } },
                None if at_end => return Ok(Some(self.cut_off(self.rest().len()))),
                None => fault,
            };
            return self.pass_damage(fault).map(Some);
        }
    }

    fn rest(&self) -> &[u8] {
        &self.buffer[self.offset..]
    }

    /// Moves to the next byte that is part of something, and returns it.
    fn pass_separators(&mut self) -> Result<Option<u8>> {
        loop {
            if self.rest().len() < 64 && self.read_more()? {
                continue;
            }
            self.offset += match self.rest() {
                [] => return Ok(None),
                [byte, ..] if is_blank(*byte) => self.rest().iter().take_while(|&&byte| is_blank(byte)).count(),
                [b',', ..] if self.in_array => 1,
                [b']', ..] if self.in_array => {
                    self.in_array = false;
                    1
                }
                // A shell's prompt may begin with a bracket too.
                [b'[', after @ ..] if matches!(after.trim_ascii_start(), [] | [b'{' | b']', ..]) => {
                    self.in_array = true;
                    1
                }
                // Files that were joined keep theirs.
                rest if rest.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len(),
                [byte, ..] => return Ok(Some(*byte)),
            };
        }
    }

    /// Passes a line that is not JSON. Above the first event any plain text is harmless.
    fn pass_line<T>(&mut self) -> Result<Piece<T>> {
        while !self.rest().contains(&b'\n') && self.rest().len() < CHUNK_BYTES && self.read_more()? {}
        let line = self.rest().split(|&byte| byte == b'\n').next().unwrap_or_default();
        let is_log_line = matches!(line, [b'I' | b'W' | b'E', b'0' | b'1', b'0'..=b'9', b'0'..=b'3', _, b' ', ..]);
        let is_plain_text = memmem::find(line, b"\":").is_none() && str::from_utf8(line).is_ok();
        let is_harmless = is_log_line
            || CHATTER.iter().any(|start| line.starts_with(start))
            || (!self.found_document && is_plain_text);
        let length = line.len();
        let excerpt: String = String::from_utf8_lossy(line.trim_ascii()).chars().take(60).collect();
        if !is_harmless {
            let error = Error::new(format!("this is not the start of an event: {excerpt}")).at(self.place(0));
            self.pass_to_next_event(0)?;
            return Ok(Piece::Damage(error));
        }
        let warning = Error::new(format!("skipped a line that is not an event: {excerpt}")).at(self.place(0));
        self.offset += length;
        Ok(Piece::Warning(warning))
    }

    fn cut_off<T>(&mut self, length: usize) -> Piece<T> {
        let warning = Error::new("the file is cut off here; everything before is kept").at(self.place(0));
        self.offset += length;
        self.source_broke_off = false;
        Piece::Warning(warning)
    }

    fn pass_damage<T>(&mut self, fault: Fault) -> Result<Piece<T>> {
        let mut cursor = Cursor::new(self.rest());
        let whole_length = cursor.skip().is_ok().then(|| cursor.offset());
        let mut error = Error::new(format!("this event {}", fault.kind)).at(self.place(fault.offset));
        if matches!(fault.kind, FaultKind::BreaksOff { .. }) {
            error = error.note("more text follows, so the damage is not a cut-off ending");
        }
        match whole_length {
            Some(length) => self.offset += length,
            None => self.pass_to_next_event(fault.offset)?,
        }
        Ok(Piece::Damage(error))
    }

    /// Moves to the next brace that begins a line or follows another document, `from` bytes on or later.
    fn pass_to_next_event(&mut self, from: usize) -> Result<()> {
        self.offset += from;
        loop {
            let is_boundary = |window: &[u8]| matches!(window, [b'\n', b'{', _] | [b'}', b'{', b'"']);
            if let Some(distance) = self.rest().windows(3).position(is_boundary) {
                self.offset += distance + 1;
                return Ok(());
            }
            self.offset += self.rest().len().saturating_sub(2);
            if !self.read_more()? {
                self.offset = self.buffer.len();
                return Ok(());
            }
        }
    }

    /// Drops what has been dealt with and at least doubles the rest. Returns whether more text came.
    fn read_more(&mut self) -> Result<bool> {
        let Some(mut source) = self.source.take() else { return Ok(false) };
        self.count_to(self.offset);
        self.buffer.drain(..self.offset);
        (self.offset, self.counted) = (0, 0);

        let kept = self.buffer.len();
        let wanted = kept.max(CHUNK_BYTES);
        match source.by_ref().take(wanted as u64).read_to_end(&mut self.buffer) {
            Ok(length) if length == wanted => self.source = Some(source),
            Ok(_) => {}
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => self.source_broke_off = true,
            Err(error) => return Err(unreadable(&self.name, &error)),
        }
        Ok(self.buffer.len() > kept)
    }

    /// `file:line:column` of the byte that lies `ahead` of the offset.
    fn place(&mut self, ahead: usize) -> String {
        self.count_to(self.offset);
        let (line, column) = advance(self.position, &self.rest()[..ahead]);
        format!("{}:{}:{}", self.name, line + 1, column + 1)
    }

    fn count_to(&mut self, end: usize) {
        self.position = advance(self.position, &self.buffer[self.counted..end]);
        self.counted = end;
    }
}

fn advance((line, column): (usize, usize), text: &[u8]) -> (usize, usize) {
    match memchr::memrchr(b'\n', text) {
        Some(last) => (line + memchr::memchr_iter(b'\n', text).count(), text.len() - last - 1),
        None => (line, column + text.len()),
    }
}

/// White space, the zeros that a crash leaves at a file's end, or DOS's end-of-file mark.
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t' | 0 | 0x1a)
}
