//! The lines that terminals, kubectl and log exports put around documents, and how large those may be.

use std::io;

use memchr::memmem;

use crate::error::Error;
use crate::object::{MAX_OBJECT_BYTES, Time};

/// An object of the largest size, and room for its envelope.
pub(super) const MAX_DOCUMENT_BYTES: usize = MAX_OBJECT_BYTES + (64 << 10);

/// `kubectl cluster-info dump` prints each container's output between these.
pub(in crate::trace) const LOG_START: &[u8] = b"==== START logs for container ";
pub(super) const LOG_END: &[u8] = b"==== END logs for container ";

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

const CHATTER: [&[u8]; 6] = [b"Warning:", b"error:", b"Error from server", b"^C", b"#", b"```"];

/// How much may come between two documents. More is what a compression bomb unpacks to.
const MAX_SKIPPED_BYTES: usize = 64 << 20;

/// What a skipped line counts as, so that short ones cannot take long either.
pub(super) const LINE_COST: usize = 1 << 10;

/// Whether kubectl or a terminal wrote `line`.
pub(in crate::trace) fn is_chatter(line: &[u8]) -> bool {
    matches!(line, [b'I' | b'W' | b'E', b'0' | b'1', b'0'..=b'9', b'0'..=b'3', _, b' ', ..])
        || CHATTER.iter().any(|start| line.starts_with(start))
}

/// Whether `line` begins with a time, as the lines of a log export do.
pub(in crate::trace) fn is_stamped(line: &[u8]) -> bool {
    let first_word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    str::from_utf8(first_word).is_ok_and(|word| word.parse::<Time>().is_ok())
}

/// Where an audit entry, or a record that holds one, begins in `line`, after whatever a program put before it.
pub(in crate::trace) fn entry_start(line: &[u8]) -> Option<usize> {
    let start = memmem::find(line, b"{\"")?;
    // A key before the brace makes the line the rest of a document whose start is lost.
    let is_torn = memmem::find(&line[..start], b"\":").is_some();
    (!is_torn && memmem::find(&line[start..], b"auditID").is_some()).then_some(start)
}

/// Whether `line` is `key: …` or opens a map, and so is no prompt or title.
pub(in crate::trace) fn begins_yaml(line: &[u8]) -> bool {
    let first_word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"\"'@_-./".contains(byte);
    line.starts_with(b"{") || first_word.strip_suffix(b":").is_some_and(|key| key.iter().all(is_plain))
}

pub(super) fn too_large() -> String {
    format!("is larger than the limit of {} MiB", MAX_OBJECT_BYTES >> 20)
}

pub(in crate::trace) fn excerpt(line: &[u8]) -> String {
    let line = line.trim_ascii();
    String::from_utf8_lossy(&line[..line.len().min(240)]).chars().take(60).collect()
}

pub(super) fn skipped(line: &[u8]) -> Error {
    Error::new(format!("skipped a line that is not an event: {}", excerpt(line)))
}

/// How much has been passed since the last document.
#[derive(Default)]
pub(super) struct SkippedBytes(usize);

impl SkippedBytes {
    pub fn add(&mut self, bytes: usize) -> io::Result<()> {
        self.0 += bytes;
        if self.0 > MAX_SKIPPED_BYTES {
            let limit = MAX_SKIPPED_BYTES >> 20;
            return Err(io::Error::other(format!("it goes on past the limit of {limit} MiB without an event")));
        }
        Ok(())
    }
}
