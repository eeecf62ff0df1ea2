//! YAML, split by its lines into documents, and a list into its items, so that neither has to fit in memory.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use memchr::memmem;
use serde_json::Value;

use super::lines::{self, BYTE_ORDER_MARK, LINE_COST, LOG_END, LOG_START, MAX_DOCUMENT_BYTES, SkippedBytes, too_large};
use super::transcode::{Fragment, Transcoder, Transcript};
use crate::object::json::MAX_DEPTH;
use crate::trace::formats::kwok;

/// The most nodes in a document, with its aliases written out.
const MAX_NODES: usize = 500_000;

/// How many of those may come from aliases.
const MAX_ALIASED_NODES: usize = 50_000;

/// What a line inside a document counts as, beside its length.
const INNER_LINE_COST: usize = 64;

pub(in crate::trace) struct Yaml {
    /// `None` at the end.
    source: Option<BufReader<Box<dyn Read>>>,
    is_kwok: bool,
    line: u64,
    /// The document so far, without its items.
    document: Chunk,
    item: Chunk,
    state: State,
    found_document: bool,
    skipped_bytes: SkippedBytes,
    ready: VecDeque<Fragment>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    InDocument,
    AfterItemsKey,
    /// In a sequence whose dashes are indented so far.
    InItems(usize),
    InPodLog,
}

#[derive(Default)]
struct Chunk {
    text: Vec<u8>,
    line: u64,
}

impl Yaml {
    pub fn new(source: Box<dyn Read>, is_kwok: bool) -> Self {
        Self {
            source: Some(BufReader::new(source)),
            is_kwok,
            line: 0,
            document: Chunk::default(),
            item: Chunk::default(),
            state: State::InDocument,
            found_document: false,
            skipped_bytes: SkippedBytes::default(),
            ready: VecDeque::new(),
        }
    }

    /// Takes the text up to a line feed, in which a carriage return alone ends a line too.
    fn take_lines(&mut self, text: &mut [u8]) -> io::Result<()> {
        let whole = if text.ends_with(b"\n") { text.trim_ascii_end().len() } else { text.len() };
        // A text over the limit has been cut in the middle of a line, and is refused as one.
        if text.len() <= MAX_DOCUMENT_BYTES {
            text[..whole].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        for (index, line) in text.split_inclusive(|byte| *byte == b'\n').enumerate() {
            self.line += u64::from(index > 0);
            self.take_line(line)?;
        }
        Ok(())
    }

    fn take_line(&mut self, line: &[u8]) -> io::Result<()> {
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        let content = line.trim_ascii();
        let indent = line.iter().take_while(|byte| **byte == b' ').count();
        let is_dash = matches!(content, [b'-'] | [b'-', b' ', ..]);
        let is_void = matches!(content, [] | [b'#', ..] | [0x1a]);
        let is_fresh = self.document.text.is_empty() && self.item.text.is_empty();

        if self.state == State::InPodLog {
            if memmem::find(line, LOG_END).is_some() {
                self.state = State::InDocument;
            }
            return Ok(());
        }
        self.skipped_bytes.add(line.len() + if is_fresh { LINE_COST } else { INNER_LINE_COST })?;
        if line.starts_with(LOG_START) {
            self.end_document(false);
            self.state = State::InPodLog;
            return Ok(());
        }
        if let [b'-', b'-', b'-', rest @ ..] | [b'.', b'.', b'.', rest @ ..] = line
            && rest.first().is_none_or(u8::is_ascii_whitespace)
        {
            self.end_document(false);
            return if rest.trim_ascii_start().starts_with(b"{") {
                self.document.push(rest, self.line)
            } else {
                Ok(())
            };
        }
        if (is_void && is_fresh) || content == [0x1a] {
            return Ok(());
        }
        let is_heading = is_fresh && !self.found_document && !is_dash && !lines::begins_yaml(content);
        if !is_void && (lines::is_chatter(line) || is_heading) {
            self.ready.push_back(Fragment { line: self.line, content: Transcript::Chatter(lines::skipped(line)) });
            return Ok(());
        }

        match self.state {
            State::AfterItemsKey if is_dash => self.state = State::InItems(indent),
            State::InDocument if is_dash && is_fresh => self.state = State::InItems(indent),
            State::AfterItemsKey if !is_void => self.state = State::InDocument,
            State::InItems(depth) if !is_void && indent <= depth => {
                self.end_item(false);
                if !is_dash {
                    self.state = State::InDocument;
                }
            }
            _ => {}
        }
        if matches!(self.state, State::InItems(_)) {
            return self.item.push(line, self.line);
        }
        if indent == 0 && content == b"items:" && self.may_be_list() {
            self.state = State::AfterItemsKey;
        }
        self.document.push(line, self.line)
    }

    fn may_be_list(&self) -> bool {
        let mut lines = self.document.text.split(|byte| *byte == b'\n');
        lines.all(|line| !line.starts_with(b"kind:") || memmem::find(line, b"List").is_some())
    }

    fn end_item(&mut self, at_end: bool) {
        let item = std::mem::take(&mut self.item);
        self.transcribe(&item, !self.document.text.is_empty(), at_end);
    }

    fn end_document(&mut self, at_end: bool) {
        let is_in_items = matches!(self.state, State::InItems(_));
        self.end_item(at_end);
        let mut document = std::mem::take(&mut self.document);
        // kubectl prints a list's kind after its items, so a list that has none broke off.
        if is_in_items && !document.text.is_empty() && memmem::find(&document.text, b"kind:").is_none() {
            document.text.extend(b"kind: List\nmetadata: {continue: unknown}\n");
        }
        self.transcribe(&document, false, at_end);
        self.state = State::InDocument;
    }

    fn transcribe(&mut self, chunk: &Chunk, in_list: bool, at_end: bool) {
        if chunk.text.is_empty() {
            return;
        }
        // An event's `type` is its last line.
        let lacks_type = chunk.text.starts_with(b"object:") && memmem::find(&chunk.text, b"\ntype:").is_none();
        let may_be_cut = at_end && self.found_document && (lacks_type || !chunk.text.ends_with(b"\n"));
        self.ready.push_back(match to_json(chunk) {
            Ok(json) => {
                let json = if self.is_kwok { kwok::with_times(&json) } else { json };
                Fragment { line: chunk.line, content: Transcript::Document { json, in_list, may_be_cut } }
            }
            Err(_) if may_be_cut => Fragment { line: chunk.line, content: Transcript::CutOff },
            Err(damage) => damage,
        });
        self.found_document = true;
        self.skipped_bytes = SkippedBytes::default();
    }
}

impl Transcoder for Yaml {
    fn next(&mut self) -> io::Result<Option<Fragment>> {
        let mut line = Vec::new();
        while self.ready.is_empty()
            && let Some(source) = &mut self.source
        {
            line.clear();
            self.line += 1;
            match source.take(MAX_DOCUMENT_BYTES as u64 + 1).read_until(b'\n', &mut line) {
                Ok(1..) => self.take_lines(&mut line)?,
                Ok(0) => {
                    self.source = None;
                    self.end_document(true);
                }
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.source = None;
                    self.ready.push_back(Fragment { line: self.line, content: Transcript::CutOff });
                    self.item.text.clear();
                    if matches!(self.state, State::InItems(_)) {
                        self.end_document(true);
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Ok(self.ready.pop_front())
    }
}

impl Chunk {
    fn push(&mut self, line: &[u8], number: u64) -> io::Result<()> {
        if self.text.is_empty() {
            self.line = number;
        }
        if self.text.len() + line.len() > MAX_DOCUMENT_BYTES {
            return Err(io::Error::other(format!("the document at line {} {}", self.line, too_large())));
        }
        self.text.extend(line);
        Ok(())
    }
}

fn to_json(chunk: &Chunk) -> Result<String, Fragment> {
    let damage = |line, problem: &str| Fragment { line, content: Transcript::Damage(format!("this YAML {problem}")) };
    let text = str::from_utf8(&chunk.text).map_err(|_| damage(chunk.line, "has bytes that are not UTF-8"))?;
    let options = serde_saphyr::options! {
        with_snippet: false,
        // kubectl reads YAML 1.1, in which a mode such as `0644` is octal.
        legacy_octal_numbers: true,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_NODES },
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH + 1,
            max_nodes: MAX_NODES,
            max_total_scalar_bytes: MAX_DOCUMENT_BYTES,
        },
    };
    serde_saphyr::from_str_with_options::<Value>(text, options).map(|tree| tree.to_string()).map_err(|error| {
        let message = error.to_string();
        let message = message.split_once(" at line ").map_or(&*message, |(message, _)| message);
        let problem = if message.contains("budget") || message.contains("limit") {
            format!(
                "is past the limit of {MAX_DEPTH} levels, {MAX_NODES} nodes ({MAX_ALIASED_NODES} from aliases) or 16 MiB"
            )
        } else {
            format!("cannot be read: {message}")
        };
        damage(chunk.line + error.location().map_or(0, |location| location.line().saturating_sub(1)), &problem)
    })
}
