//! A temporary file for bytes that could be read only once. It has no name, so nothing can leave it behind.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone)]
pub(super) struct Spool(Arc<Mutex<File>>);

/// A part of a spool. Each clone reads at its own position.
#[derive(Clone)]
pub(super) struct Section {
    spool: Spool,
    start: u64,
    pub length: u64,
    position: u64,
}

impl Spool {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Arc::new(Mutex::new(tempfile::tempfile()?))))
    }

    pub fn append(&self, mut bytes: impl Read) -> io::Result<Section> {
        let mut file = self.file();
        let start = file.seek(SeekFrom::End(0))?;
        let length = io::copy(&mut bytes, &mut *file)?;
        Ok(Section { spool: self.clone(), start, length, position: 0 })
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Read for Section {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.spool.file();
        file.seek(SeekFrom::Start(self.start + self.position.min(self.length)))?;
        let length = (&mut *file).take(self.length.saturating_sub(self.position)).read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Section {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.length.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
