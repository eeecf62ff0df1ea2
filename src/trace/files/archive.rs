//! The files in a tar or zip archive. They are copied into one spool, and their paths serve only as names.

use std::cell::Cell;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use super::input::{Input, Packing, unreadable};
use super::spool::Spool;
use super::walk::is_hidden;
use crate::error::Result;

const MAX_ENTRIES: usize = 200_000;

/// An archive may unpack to this many times its size, or else to [`ALWAYS_ALLOWED_BYTES`].
const MAX_EXPANSION: u64 = 1000;
const ALWAYS_ALLOWED_BYTES: u64 = 256 << 20;

/// The most that a tar entry's name and attributes take. They are read into memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// Each file that is not hidden, by its path in the archive. `None` if `input` is no archive.
pub(in crate::trace) fn unpack(input: &Input) -> Result<Option<Vec<(PathBuf, Input)>>> {
    let read = match input.packing() {
        Some(Packing::Tar) => Unpacker::read_tar,
        Some(Packing::Zip) => Unpacker::read_zip,
        _ => return Ok(None),
    };
    let unpacked = Spool::new().and_then(|spool| {
        let room = input.size().saturating_mul(MAX_EXPANSION).max(ALWAYS_ALLOWED_BYTES);
        let mut unpacker = Unpacker { archive: input.clone(), spool, room, entries: 0, files: Vec::new() };
        read(&mut unpacker).map(|()| unpacker.files)
    });
    unpacked.map(Some).map_err(|error| unreadable(&input.name, &error).help("unpack it, and name the folder"))
}

struct Unpacker {
    archive: Input,
    spool: Spool,
    /// How many more bytes may come.
    room: u64,
    entries: usize,
    files: Vec<(PathBuf, Input)>,
}

impl Unpacker {
    fn read_tar(&mut self) -> io::Result<()> {
        let allowance = Cell::new(MAX_HEADER_BYTES);
        let mut archive = tar::Archive::new(Rationed { bytes: self.archive.decompressed()?, allowance: &allowance });
        for entry in archive.entries()? {
            let entry = entry?;
            let (path, size) = (entry.path()?.into_owned(), entry.size());
            let is_file = entry.header().entry_type().is_file();
            allowance.set(u64::MAX);
            self.add(&path, is_file, size, entry)?;
            allowance.set(MAX_HEADER_BYTES);
        }
        Ok(())
    }

    fn read_zip(&mut self) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(io::BufReader::new(self.archive.stored()?))?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            // Windows has written both kinds of slash.
            let path = PathBuf::from(entry.name().replace('\\', "/"));
            self.add(&path, entry.is_file(), entry.size(), entry)?;
        }
        Ok(())
    }

    fn add(&mut self, path: &Path, is_file: bool, size: u64, bytes: impl Read) -> io::Result<()> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(io::Error::other(format!("it has more than the limit of {MAX_ENTRIES} entries")));
        }
        self.room = self.room.checked_sub(size.saturating_add(path.as_os_str().len() as u64)).ok_or_else(|| {
            io::Error::other(format!("it unpacks to more than the limit of {MAX_EXPANSION} times its size"))
        })?;
        let path: PathBuf = path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        // One byte more lets the reader reach its end, where it tests the checksum.
        let mut bytes = bytes.take(size + 1);
        if !is_file || path.iter().any(is_hidden) {
            return io::copy(&mut bytes, &mut io::sink()).map(drop);
        }
        let section = self.spool.append(bytes)?;
        if section.length != size {
            return Err(io::Error::other(format!("it is cut off or damaged inside {}", path.display())));
        }
        let name = format!("{}/{}", self.archive.name, path.display());
        self.files.push((path, Input::from_section(name, self.archive.cluster, section)));
        Ok(())
    }
}

/// A reader that fails past an allowance, which can be changed while something else owns the reader.
struct Rationed<'a> {
    bytes: Box<dyn Read>,
    allowance: &'a Cell<u64>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        let too_long = || io::Error::other(format!("a header is past the limit of {} MiB", MAX_HEADER_BYTES >> 20));
        self.allowance.set(self.allowance.get().checked_sub(length as u64).ok_or_else(too_long)?);
        Ok(length)
    }
}
