//! Splits a stream into JSON documents, and finds its way past whatever else is in it.

use std::convert::identity;
use std::io::{self, Read};

use memchr::memmem;

use super::lines::{self, BYTE_ORDER_MARK, LINE_COST, LOG_END, LOG_START, MAX_DOCUMENT_BYTES, SkippedBytes, too_large};
use crate::error::{Error, Result};
use crate::object::Cluster;
use crate::object::json::{Cursor, ScanError, ScanErrorKind, ScanResult};
use crate::trace::files::{Input, unreadable};
use crate::trace::formats::audit;
use crate::trace::formats::document::{self, Enclosure, Start};
use crate::trace::formats::item::{Envelope, Item, Parsed, Parser};

const CHUNK_BYTES: usize = 256 << 10;

/// How deep lists may lie in lists.
const MAX_LISTS: usize = 8;

#[derive(Default)]
pub(in crate::trace) struct Json {
    name: String,
    cluster: Cluster,
    source: Option<Box<dyn Read>>,
    buffer: Vec<u8>,
    /// How much of the buffer has been dealt with.
    offset: usize,
    /// The line and column of the byte at `counted`, both from zero. Text that was made from another format has none.
    position: Option<(usize, usize)>,
    counted: usize,
    found_document: bool,
    skipped_bytes: SkippedBytes,
    /// How many arrays the documents are inside of.
    arrays: usize,
    /// The lists that are open, each with the number of arrays around it.
    lists: Vec<(usize, Envelope)>,
    /// Whether the open lists will never be closed.
    lists_broke_off: bool,
    /// Whether the whole text is an item of a list.
    is_listed: bool,
    /// Whether compressed data broke off, and the user has not been told yet.
    source_broke_off: bool,
    /// Whether the text is a log, in which lines without an audit entry are to be expected.
    has_other_lines: bool,
    /// How many brackets deep the reader is in a batch of log records that is too large to read at once.
    batch_depth: usize,
}

impl Parser for Json {
    fn next(&mut self) -> Result<Option<Parsed>> {
        loop {
            if self.lists_broke_off {
                match self.lists.pop() {
                    Some((arrays, mut list)) => {
                        (self.arrays, list.is_partial) = (arrays, true);
                        return Ok(Some(Parsed::Item(Item::ListEnd(list))));
                    }
                    None => self.lists_broke_off = false,
                }
            }
            if let Some(parsed) = self.next_in_batch()? {
                return Ok(Some(parsed));
            }
            match self.pass_separators()? {
                Some(b'{') if !self.has_other_lines || matches!(self.rest().get(1), None | Some(b'"')) => {}
                Some(b']') if !self.lists.is_empty() => return self.end_list().map(Some),
                Some(_) => match self.pass_line()? {
                    Some(parsed) => return Ok(Some(parsed)),
                    None => continue,
                },
                None => return Ok((self.source_broke_off || !self.lists.is_empty()).then(|| self.cut_off(0))),
            }
            self.found_document = true;
            let (cluster, enclosure) = (self.cluster, self.enclosure());
            match self.scan(|cursor| document::read(cursor, cluster, enclosure))? {
                Ok(Start::Item(item)) => return Ok(Some(Parsed::Item(item))),
                Ok(Start::List(_)) if self.lists.len() == MAX_LISTS => {
                    return self
                        .pass_damage(ScanError::of_document(format!("nests past the limit of {MAX_LISTS} lists")))
                        .map(Some);
                }
                Ok(Start::List(list)) => {
                    self.lists.push((self.arrays, list));
                    self.arrays += 1;
                    self.offset += 1;
                }
                Err(damage) => return Ok(Some(damage)),
            }
        }
    }

    fn position(&mut self) -> String {
        self.count_to(self.offset);
        self.position.map_or(self.name.clone(), |(line, _)| format!("{}:{}", self.name, line + 1))
    }
}

impl Json {
    /// A reader of `text`, which comes from `input`.
    pub fn new(input: &Input, text: Box<dyn Read>) -> Self {
        let (name, cluster) = (input.name.clone(), input.cluster);
        Self { name, cluster, source: Some(text), position: Some((0, 0)), ..Self::default() }
    }

    pub fn among_other_lines(self) -> Self {
        Self { has_other_lines: true, ..self }
    }

    /// A reader of `text`, which stands for what is at `place` in a file of another format.
    pub fn fragment(place: String, cluster: Cluster, text: String, is_listed: bool) -> Self {
        Self { name: place, cluster, buffer: text.into_bytes(), found_document: true, is_listed, ..Self::default() }
    }

    fn enclosure(&self) -> Enclosure {
        match self.arrays {
            _ if self.is_listed || !self.lists.is_empty() => Enclosure::List,
            0 => Enclosure::File,
            _ => Enclosure::Array,
        }
    }

    /// Reads the next text or object of the open batch, unless that ends first.
    fn next_in_batch(&mut self) -> Result<Option<Parsed>> {
        while self.batch_depth > 0 {
            if self.rest().is_empty() && !self.read_more()? {
                self.batch_depth = 0;
                return Ok(Some(self.cut_off(0)));
            }
            match self.rest()[0] {
                b'{' | b'"' => {
                    return Ok(Some(self.scan(document::read_wrapped_audit)?.map_or_else(identity, Parsed::Item)));
                }
                b'[' => self.batch_depth += 1,
                b']' | b'}' => self.batch_depth -= 1,
                _ => {}
            }
            self.offset += 1;
        }
        Ok(None)
    }

    /// Steps into the document that is too large, if it is a batch of log records.
    fn pass_too_large(&mut self) -> Result<Parsed> {
        if self.batch_depth >= MAX_LISTS || !audit::is_batch(self.rest()) {
            return self.pass_damage(ScanError::of_document(too_large()));
        }
        self.offset += 1;
        self.batch_depth += 1;
        Ok(Parsed::Item(Item::Foreign("is a batch of log records")))
    }

    /// Reads on with `read`, which is called again if more text has to come first.
    fn scan<T>(&mut self, mut read: impl FnMut(&mut Cursor<'_>) -> ScanResult<T>) -> Result<Result<T, Parsed>> {
        loop {
            let mut cursor = Cursor::new(self.rest());
            let error = match read(&mut cursor) {
                Ok(_) if cursor.offset() > MAX_DOCUMENT_BYTES => return self.pass_too_large().map(Err),
                Ok(document) => {
                    self.offset += cursor.offset();
                    self.skipped_bytes = SkippedBytes::default();
                    return Ok(Ok(document));
                }
                Err(error) => error,
            };
            let at_end = self.rest()[error.offset..].iter().all(|&byte| is_blank(byte));
            if at_end && self.rest().len() > MAX_DOCUMENT_BYTES {
                return self.pass_too_large().map(Err);
            }
            if at_end && self.read_more()? {
                continue;
            }
            // A line that breaks off between two tokens swallows the next, so the error shows up late.
            let error = match memmem::find(&self.rest()[..error.offset], b"\n{") {
                Some(offset) => ScanError { offset, kind: ScanErrorKind::BreaksOff { in_string: false } },
                None if at_end => return Ok(Err(self.cut_off(self.rest().len()))),
                None => error,
            };
            return self.pass_damage(error).map(Err);
        }
    }

    /// Reads from a list's closing bracket to its end. kubectl prints the kind there.
    fn end_list(&mut self) -> Result<Parsed> {
        let (arrays, mut list) = self.lists.pop().unwrap_or_default();
        self.arrays = arrays;
        self.offset += 1;
        Ok(match self.scan(|cursor| cursor.later_members(|cursor, key| list.read_member(cursor, key)))? {
            Ok(()) => Parsed::Item(Item::ListEnd(list)),
            Err(damage) => {
                self.lists.push((arrays, list));
                self.lists_broke_off = true;
                damage
            }
        })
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
                [b',', ..] if self.arrays > 0 => 1,
                [b']', ..] if self.arrays > self.lists.last().map_or(0, |(around, _)| around + 1) => {
                    self.arrays -= 1;
                    1
                }
                // A shell's prompt may begin with a bracket too.
                [b'[', after @ ..] if matches!(after.trim_ascii_start(), [] | [b'{' | b']', ..]) => {
                    self.arrays += 1;
                    1
                }
                // Files that were joined keep theirs.
                rest if rest.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len(),
                [byte, ..] => return Ok(Some(*byte)),
            };
        }
    }

    /// Passes a line that is not JSON, or what stands before the JSON in it. Above the first event
    /// any plain text is harmless.
    fn pass_line(&mut self) -> Result<Option<Parsed>> {
        self.skipped_bytes.add(LINE_COST).map_err(|error| unreadable(&self.name, &error))?;
        while !self.rest().contains(&b'\n') && self.rest().len() < CHUNK_BYTES && self.read_more()? {}
        let line = self.rest().split(|&byte| byte == b'\n').next().unwrap_or_default();
        let length = line.len();
        if line.starts_with(LOG_START) {
            return self.pass_pod_log().map(|()| None);
        }
        let is_stamped = lines::is_stamped(line);
        let has = |text: &str| memmem::find(line, text.as_bytes()).is_some();
        let is_other_line = self.has_other_lines && !has("\"stageTimestamp\"");
        let after_stamp = || memmem::find(line, b" {\"").filter(|_| is_stamped && !self.has_other_lines);
        let prefix = lines::entry_start(line).filter(|start| *start > 0).or_else(after_stamp);
        if let Some(length) = prefix.or((is_other_line || line.trim_ascii() == b"---").then_some(length)) {
            self.offset += length;
            return Ok(None);
        }
        let is_plain_text = !has("\":") && str::from_utf8(line).is_ok();
        if is_stamped || lines::is_chatter(line) || (!self.found_document && is_plain_text) {
            let warning = lines::skipped(line).at(self.place(0));
            self.offset += length;
            return Ok(Some(Parsed::Warning(warning)));
        }
        let error =
            Error::new(format!("this is not the start of an event: {}", lines::excerpt(line))).at(self.place(0));
        self.pass_to_next_event(0)?;
        Ok(Some(Parsed::Damage(error)))
    }

    /// Passes a container's output, which may be anything and of any length.
    fn pass_pod_log(&mut self) -> Result<()> {
        for marker in [LOG_END, b"\n"] {
            loop {
                if let Some(distance) = memmem::find(self.rest(), marker) {
                    self.offset += distance;
                    break;
                }
                self.offset += self.rest().len().saturating_sub(marker.len());
                self.skipped_bytes = SkippedBytes::default();
                if !self.read_more()? {
                    self.offset = self.buffer.len();
                    break;
                }
            }
        }
        Ok(())
    }

    fn cut_off(&mut self, length: usize) -> Parsed {
        let place = self.place(0);
        self.offset += length;
        (self.source_broke_off, self.lists_broke_off) = (false, true);
        Parsed::CutOff(place)
    }

    fn pass_damage(&mut self, damage: ScanError) -> Result<Parsed> {
        let mut cursor = Cursor::new(self.rest());
        let whole_length = cursor.skip().is_ok().then(|| cursor.offset());
        let mut error = Error::new(format!("this event {}", damage.kind)).at(self.place(damage.offset));
        if matches!(damage.kind, ScanErrorKind::BreaksOff { .. }) {
            error = error.note("more text follows, so the damage is not a cut-off ending");
        }
        match whole_length {
            Some(length) => (self.offset, self.skipped_bytes) = (self.offset + length, SkippedBytes::default()),
            None => self.pass_to_next_event(damage.offset)?,
        }
        Ok(Parsed::Damage(error))
    }

    /// Moves to the next brace that begins a line or follows another document, `from` bytes on or later.
    fn pass_to_next_event(&mut self, from: usize) -> Result<()> {
        self.offset += from;
        (self.lists_broke_off, self.batch_depth) = (true, 0);
        let any_line = self.has_other_lines;
        loop {
            let is_boundary = |window: &[u8]| {
                matches!(window, [b'\n', b'{', _] | [b'}', b'{', b'"']) || (any_line && window[0] == b'\n')
            };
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
        self.skipped_bytes.add(self.offset).map_err(|error| unreadable(&self.name, &error))?;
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
        let Some(position) = self.position else { return self.name.clone() };
        let (line, column) = advance(position, &self.rest()[..ahead]);
        format!("{}:{}:{}", self.name, line + 1, column + 1)
    }

    fn count_to(&mut self, end: usize) {
        self.position = self.position.map(|position| advance(position, &self.buffer[self.counted..end]));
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
