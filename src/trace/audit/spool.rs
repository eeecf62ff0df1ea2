//! The temporary file in which a log's writes wait to be read in order of time.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tempfile::SpooledTempFile;

use crate::error::{Error, Result};
use crate::trace::formats::audit::Entry;

/// A log smaller than this needs no file.
const IN_MEMORY_BYTES: usize = 16 << 20;

/// Most logs are nearly in order, so the file is written and read in blocks of about this size.
const BLOCK_BYTES: u64 = 64 << 10;

pub(super) struct Spool {
    file: SpooledTempFile,
    written: u64,
    /// What comes after the bytes that have been written.
    pending: Vec<u8>,
    /// The block that was read last, and where it begins.
    block: (u64, Vec<u8>),
}

impl Default for Spool {
    fn default() -> Self {
        Self { file: SpooledTempFile::new(IN_MEMORY_BYTES), written: 0, pending: Vec::new(), block: Default::default() }
    }
}

impl Spool {
    /// Returns where `entry` lies.
    pub fn append(&mut self, entry: &Entry) -> Result<Range<u64>> {
        if self.pending.len() as u64 >= BLOCK_BYTES {
            self.flush().map_err(no_room)?;
        }
        let start = self.written + self.pending.len() as u64;
        let length = bincode::encode_into_std_write(entry, &mut self.pending, bincode::config::standard());
        Ok(start..start + length.map_err(Error::new)? as u64)
    }

    pub fn read(&mut self, place: Range<u64>) -> Result<Entry> {
        if place.start < self.block.0 || place.end > self.block.0 + self.block.1.len() as u64 {
            self.load(&place).map_err(no_room)?;
        }
        let bytes = &self.block.1[(place.start - self.block.0) as usize..];
        Ok(bincode::decode_from_slice(bytes, bincode::config::standard()).map_err(Error::new)?.0)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.written))?;
        self.file.write_all(&self.pending)?;
        self.written += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }

    /// Reads a block with `place` in it. It reaches ahead only if the reader has been going forward.
    fn load(&mut self, place: &Range<u64>) -> io::Result<()> {
        if !self.pending.is_empty() {
            self.flush()?;
        }
        let (start, bytes) = &mut self.block;
        let follows = (*start..=*start + bytes.len() as u64).contains(&place.start);
        let end = if follows { place.end.max(place.start + BLOCK_BYTES).min(self.written) } else { place.end };
        *start = place.start;
        bytes.resize((end - place.start) as usize, 0);
        self.file.seek(SeekFrom::Start(place.start))?;
        self.file.read_exact(bytes)
    }
}

fn no_room(error: io::Error) -> Error {
    Error::new(format!("cannot sort the audit log in a temporary file: {error}"))
        .help("set TMPDIR to a folder with room for it")
}
