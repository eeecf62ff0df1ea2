//! The lines that terminals, kubectl and log exports put around documents.

use std::io;

use crate::error::Error;
use crate::object::Time;

/// `kubectl cluster-info dump` prints each container's output between these.
pub(in crate::trace) const LOG_START: &[u8] = b"==== START logs for container ";
pub(super) const LOG_END: &[u8] = b"==== END logs for container ";

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

const CHATTER: [&[u8]; 6] = [b"Warning:", b"error:", b"Error from server", b"^C", b"#", b"```"];

/// How much may come between two documents. More is what a compression bomb unpacks to.
const MAX_BARREN_BYTES: usize = 64 << 20;

/// What a skipped line counts as, so that short ones cannot take long either.
pub(super) const LINE_COST: usize = 1 << 10;

/// Whether kubectl or a terminal wrote `line`.
pub(super) fn is_chatter(line: &[u8]) -> bool {
    matches!(line, [b'I' | b'W' | b'E', b'0' | b'1', b'0'..=b'9', b'0'..=b'3', _, b' ', ..])
        || CHATTER.iter().any(|start| line.starts_with(start))
}

/// Whether `line` begins with a time, as the lines of a log export do.
pub(super) fn is_stamped(line: &[u8]) -> bool {
    let first_word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    str::from_utf8(first_word).is_ok_and(|word| word.parse::<Time>().is_ok())
}

pub(super) fn excerpt(line: &[u8]) -> String {
    let line = line.trim_ascii();
    String::from_utf8_lossy(&line[..line.len().min(240)]).chars().take(60).collect()
}

pub(super) fn skipped(line: &[u8]) -> Error {
    Error::new(format!("skipped a line that is not an event: {}", excerpt(line)))
}

/// How much has been passed since the last document.
#[derive(Default)]
pub(super) struct Barren(usize);

impl Barren {
    pub fn add(&mut self, bytes: usize) -> io::Result<()> {
        self.0 += bytes;
        if self.0 > MAX_BARREN_BYTES {
            let limit = MAX_BARREN_BYTES >> 20;
            return Err(io::Error::other(format!("it goes on past the limit of {limit} MiB without an event")));
        }
        Ok(())
    }
}
