//! A container's output as Docker or a CRI runtime stores it. Both cut long lines into pieces of 16 KiB.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use serde::Deserialize;

use super::lines::{self, MAX_DOCUMENT_BYTES};

const PIECE_BYTES: usize = 16 << 10;

/// Yields what the container printed. Pieces leave empty lines behind, so that line numbers stay those of the file.
pub(in crate::trace) struct ContainerLog {
    source: BufReader<Box<dyn Read>>,
    ready: Cursor<Vec<u8>>,
    /// The stream whose line is unfinished, and how many lines of the file have gone into it.
    open: Option<(String, usize)>,
}

#[derive(Deserialize)]
struct Piece {
    log: String,
    stream: String,
    #[serde(skip)]
    goes_on: bool,
}

impl ContainerLog {
    pub fn new(source: Box<dyn Read>) -> Self {
        Self { source: BufReader::new(source), ready: Cursor::default(), open: None }
    }

    pub fn recognises(line: &str) -> bool {
        Piece::of(line).is_some()
    }

    fn unwrap(&mut self, line: Vec<u8>) -> Vec<u8> {
        let Some(piece) = str::from_utf8(&line).ok().and_then(Piece::of) else { return line };
        match self.open.take() {
            Some((stream, lines)) if stream != piece.stream => {
                self.open = Some((stream, lines + 1));
                Vec::new()
            }
            open => {
                let lines = open.map_or(1, |(_, lines)| lines + 1);
                self.open = piece.goes_on.then_some((piece.stream, lines));
                let ending = "\n".repeat(if piece.goes_on { 0 } else { lines });
                [piece.log.trim_end_matches('\n'), &ending].concat().into()
            }
        }
    }
}

impl Piece {
    fn of(line: &str) -> Option<Self> {
        if line.starts_with("{\"log\":") {
            let piece: Self = serde_json::from_str(line).ok()?;
            return Some(Self { goes_on: piece.log.len() >= PIECE_BYTES && !piece.log.ends_with('\n'), ..piece });
        }
        match line.trim_end_matches(['\r', '\n']).splitn(4, ' ').collect::<Vec<_>>()[..] {
            [time, stream @ ("stdout" | "stderr"), tag @ ("P" | "F"), log] if lines::is_stamped(time.as_bytes()) => {
                Some(Self { log: log.into(), stream: stream.into(), goes_on: tag == "P" })
            }
            _ => None,
        }
    }
}

impl Read for ContainerLog {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() {
            let mut line = Vec::new();
            if self.source.by_ref().take(MAX_DOCUMENT_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
                return Ok(0);
            }
            self.ready = Cursor::new(self.unwrap(line));
        }
        self.ready.read(buffer)
    }
}
