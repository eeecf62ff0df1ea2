//! Where a trace's bytes come from, and undoing how they were saved: compression and encoding.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::spool::{Section, Spool};
use crate::error::{Error, Result};
use crate::object::Cluster;

/// How much of a file is looked at to tell its format.
const HEAD_BYTES: u64 = 64 << 10;

/// Where a tar archive says what it is.
const TAR_MARK: std::ops::Range<usize> = 257..262;

/// A file smaller than this is read at once, so that a dump's thousands are not all open together.
const SMALL_BYTES: u64 = 256 << 10;

/// One file of a trace.
#[derive(Clone)]
pub(in crate::trace) struct Input {
    pub name: String,
    pub cluster: Cluster,
    storage: Storage,
    /// How far into the stored bytes the latest reader has come.
    position: Arc<AtomicU64>,
}

/// Tells an input how far it has been read.
struct Metered<R> {
    bytes: R,
    position: Arc<AtomicU64>,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.position.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

#[derive(Clone)]
enum Storage {
    File(PathBuf),
    /// A copy of a pipe, or of a file in an archive.
    Spooled(Section),
    Memory(Arc<[u8]>),
}

/// The ways of packing that are not undone by reading.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::trace) enum Packing {
    Tar,
    Zip,
    /// xz or bzip2.
    Unsupported,
}

pub(super) trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

impl Input {
    pub fn from_bytes(name: &str, bytes: Vec<u8>) -> Self {
        Self {
            name: name.into(),
            cluster: Cluster::default(),
            storage: Storage::Memory(bytes.into()),
            position: Arc::default(),
        }
    }

    pub fn from_path(cluster: Cluster, path: &Path) -> Result<Self> {
        let (name, storage) = if path == Path::new("-") {
            ("standard input".into(), spool(io::stdin().lock()))
        } else if path.is_file() {
            (path.display().to_string(), Ok(Storage::File(path.into())))
        } else {
            (path.display().to_string(), File::open(path).and_then(spool))
        };
        let storage = storage.map_err(|error| unreadable(&name, &error))?;
        Ok(Self { name, cluster, storage, position: Arc::default() })
    }

    pub(super) fn from_section(name: String, cluster: Cluster, section: Section) -> Self {
        Self { name, cluster, storage: Storage::Spooled(section), position: Arc::default() }
    }

    /// How many bytes are stored.
    pub fn size(&self) -> u64 {
        match &self.storage {
            Storage::File(path) => path.metadata().map_or(0, |file| file.len()),
            Storage::Spooled(section) => section.length,
            Storage::Memory(bytes) => bytes.len() as u64,
        }
    }

    /// How many of them the latest reader has passed.
    pub fn position(&self) -> u64 {
        self.position.load(Ordering::Relaxed)
    }

    /// The file's content as UTF-8.
    pub fn open(&self) -> Result<Box<dyn Read>> {
        self.decompressed().and_then(decode).map_err(|error| unreadable(&self.name, &error))
    }

    pub fn packing(&self) -> Option<Packing> {
        Packing::of(&peek(self.decompressed().ok()?).ok()?.0)
    }

    pub(super) fn decompressed(&self) -> io::Result<Box<dyn Read>> {
        self.raw_from(SeekFrom::Start(0)).and_then(decompress)
    }

    /// The file's bytes as they are stored, from `position` on.
    pub fn raw_from(&self, position: SeekFrom) -> io::Result<Box<dyn Read>> {
        let mut bytes = self.stored()?;
        self.position.store(bytes.seek(position)?, Ordering::Relaxed);
        Ok(Box::new(Metered { bytes, position: self.position.clone() }))
    }

    pub(super) fn stored(&self) -> io::Result<Box<dyn ReadSeek>> {
        Ok(match &self.storage {
            Storage::File(path) if path.metadata()?.len() < SMALL_BYTES => Box::new(Cursor::new(std::fs::read(path)?)),
            Storage::File(path) => Box::new(File::open(path)?),
            Storage::Spooled(section) => Box::new(section.clone()),
            Storage::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }

    /// The start of the file's content, or as much of it as is whole.
    pub fn head(&self) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        match self.open()?.take(HEAD_BYTES).read_to_end(&mut head) {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(unreadable(&self.name, &error)),
            _ => Ok(head),
        }
    }
}

/// The whole of a small text file, however it was saved.
pub(crate) fn read_text(path: &Path, limit: usize) -> Result<String> {
    let input = Input::from_path(Cluster::default(), path)?;
    let mut text = String::new();
    input.open()?.take(limit as u64 + 1).read_to_string(&mut text).map_err(|error| unreadable(&input.name, &error))?;
    if text.len() > limit {
        return Err(Error::new(format!("is larger than the limit of {} MiB", limit >> 20)).at(&input.name));
    }
    Ok(text)
}

pub(in crate::trace) fn unreadable(name: &str, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => Error::new("no such file or folder").at(name),
        _ => Error::new(format!("cannot be read: {error}")).at(name),
    }
}

fn spool(pipe: impl Read) -> io::Result<Storage> {
    Spool::new()?.append(pipe).map(Storage::Spooled)
}

impl Packing {
    fn of(start: &[u8]) -> Option<Self> {
        match start {
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            [0xfd, b'7', b'z', b'X', ..] | [b'B', b'Z', b'h', _, ..] => Some(Self::Unsupported),
            _ => (start.contains(&0) && start.get(TAR_MARK) == Some(b"ustar")).then_some(Self::Tar),
        }
    }
}

fn decompress(bytes: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    let (magic, bytes) = peek(bytes)?;
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
        // The second is a skippable frame, with which `pzstd` begins.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Box::new(zstd::Decoder::new(bytes)?),
        _ => bytes,
    })
}

fn decode(bytes: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    let (start, bytes) = peek(bytes)?;
    if Packing::of(&start).is_some() {
        return Err(io::Error::other("it is an xz or bzip2 file, or an archive in an archive; unpack it"));
    }
    // The decoder knows UTF-16 only by a byte order mark, which `iconv -t UTF-16LE` does not write.
    let encoding = match start[..] {
        [1..=0x7f, 0, _, 0, ..] => Some(UTF_16LE),
        [0, 1..=0x7f, 0, _, ..] => Some(UTF_16BE),
        _ => None,
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).utf8_passthru(true).strip_bom(true).build(bytes)))
}

/// The first bytes, and a reader that still yields them.
fn peek(mut bytes: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::new();
    match bytes.by_ref().take(TAR_MARK.end as u64).read_to_end(&mut start) {
        // The reader meets a cut-off ending again, after what is whole.
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
        _ => {}
    }
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}
