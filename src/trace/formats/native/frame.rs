//! The file's header, and the checksummed frames that follow it.

use std::io::{self, Read, Write};

const MAGIC: &[u8; 8] = b"\x89KRE\r\n\x1a\n";
const VERSION: u32 = 2;

pub(super) const FILE_HEADER_BYTES: usize = 12;
const HEADER_BYTES: usize = 17;

/// The last frame holds one number, and is not compressed.
pub(super) const END_FRAME_BYTES: usize = HEADER_BYTES + 8;

/// The most that a frame holds, packed or not: a full frame, and then the largest object.
pub(super) const MAX_PAYLOAD_BYTES: usize = 32 << 20;

const COMPRESSION_LEVEL: i32 = 3;

pub(super) const EVENTS: u8 = 1;
pub(super) const CHECKPOINT: u8 = 2;
pub(super) const INDEX: u8 = 3;
pub(super) const END: u8 = 4;
/// Belongs to the frame of events that follows it. A reader that does not know a type of frame skips it.
pub(super) const REQUESTS: u8 = 5;

pub(in crate::trace) fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC) || (!head.is_empty() && MAGIC.starts_with(head))
}

pub(super) fn write_file_header(out: &mut impl Write) -> io::Result<()> {
    out.write_all(MAGIC)?;
    out.write_all(&VERSION.to_le_bytes())
}

pub(super) fn read_file_header(source: &mut impl Read) -> io::Result<()> {
    let mut header = [0; FILE_HEADER_BYTES];
    source.read_exact(&mut header)?;
    match number(&header[MAGIC.len()..]) {
        1..=VERSION => Ok(()),
        other => Err(io::Error::new(
            io::ErrorKind::Unsupported,
            format!("is a native log of format version {other}, and this kreplay reads up to version {VERSION}"),
        )),
    }
}

/// A frame whose checksums hold.
pub(super) struct Frame {
    pub kind: u8,
    stored: Vec<u8>,
    length: usize,
}

/// What was where a frame should be.
pub(super) enum Found {
    Frame(Frame),
    /// A frame of this size with a damaged payload. The next can still be found.
    Damaged(usize),
}

impl Frame {
    pub fn new(kind: u8, payload: &[u8]) -> io::Result<Self> {
        if payload.len() > MAX_PAYLOAD_BYTES {
            return Err(io::Error::other(format!("an event is over the limit of {} MiB", MAX_PAYLOAD_BYTES >> 20)));
        }
        let stored = if kind == END { payload.to_vec() } else { zstd::bulk::compress(payload, COMPRESSION_LEVEL)? };
        Ok(Self { kind, stored, length: payload.len() })
    }

    pub fn size(&self) -> usize {
        HEADER_BYTES + self.stored.len()
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut header = vec![self.kind];
        for number in [self.stored.len() as u32, self.length as u32, crc32fast::hash(&self.stored)] {
            header.extend(number.to_le_bytes());
        }
        header.extend(crc32fast::hash(&header).to_le_bytes());
        out.write_all(&header)?;
        out.write_all(&self.stored)
    }

    /// The header has a checksum of its own, so that a damaged length is not taken for a cut-off file.
    pub fn read(source: &mut impl Read) -> io::Result<Found> {
        let mut header = [0; HEADER_BYTES];
        source.read_exact(&mut header)?;
        // A crash can leave zeros where the last writes should be.
        if header == [0; HEADER_BYTES] {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let [stored_length, length, checksum, header_checksum] = [1, 5, 9, 13].map(|at| number(&header[at..]));
        if header_checksum != crc32fast::hash(&header[..13]) {
            return Err(io::Error::other("its header fails its checksum"));
        }
        if stored_length.max(length) as usize > MAX_PAYLOAD_BYTES {
            return Err(io::Error::other(format!("it is over the limit of {} MiB", MAX_PAYLOAD_BYTES >> 20)));
        }
        let mut stored = vec![0; stored_length as usize];
        source.read_exact(&mut stored)?;
        let frame = Self { kind: header[0], stored, length: length as usize };
        Ok(if checksum == crc32fast::hash(&frame.stored) { Found::Frame(frame) } else { Found::Damaged(frame.size()) })
    }

    /// Replaces what `payload` holds. Its memory is used again, since fresh pages cost a third as much as unpacking.
    pub fn unpack(self, payload: &mut Vec<u8>) -> io::Result<()> {
        payload.clear();
        if self.kind == END {
            payload.extend(self.stored);
            return Ok(());
        }
        payload.reserve(self.length);
        if zstd::bulk::Decompressor::new()?.decompress_to_buffer(&self.stored, payload)? > self.length {
            payload.clear();
            return Err(io::Error::other("it is longer than its header says"));
        }
        Ok(())
    }
}

fn number(bytes: &[u8]) -> u32 {
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
}
