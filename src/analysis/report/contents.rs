//! The contents of every version, packed so that the page unpacks only what is looked at.

use std::io::{self, Write};

use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderStringWriter;
use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::delta;
use crate::analysis::fields::shown_json;
use crate::object::Object;

/// A pack is closed at this size. It is large enough to compress well, and unpacks without a visible delay.
const PACK_BYTES: usize = 1 << 20;

/// Differences are so alike that the usual level takes twice the time to save a tenth.
const LEVEL: Compression = Compression::new(3);

/// The versions of one object, each as a line of JSON that says how it differs from the one before.
#[derive(Clone, Default)]
pub(super) struct Contents {
    lines: Vec<u8>,
    count: usize,
    last: Option<Object>,
}

impl Contents {
    /// Adds a version, and returns its position and how many bytes it took.
    pub fn add(&mut self, object: &Object) -> (usize, usize) {
        let old = self.last.replace(object.clone()).as_ref().map(shown_json).unwrap_or_default();
        let (position, length) = (self.count, self.lines.len());
        serde_json::to_writer(&mut self.lines, &delta::between(&old, &shown_json(object))).expect("a Vec takes all");
        self.lines.push(b'\n');
        self.count += 1;
        (position, self.lines.len() - length)
    }

    /// Lets go of the last version, which the store no longer shares. The next is then kept whole.
    pub fn forget_last(&mut self) {
        self.last = None;
    }
}

/// The contents of many objects.
#[derive(Default)]
pub(super) struct Packs {
    closed: Vec<String>,
    open: Vec<u8>,
    lines: usize,
}

impl Packs {
    /// Adds one object's versions, and returns their pack and the line in it where they begin.
    pub fn add(&mut self, contents: &Contents) -> io::Result<(usize, usize)> {
        if self.open.len() >= PACK_BYTES {
            self.close()?;
        }
        let place = (self.closed.len(), self.lines);
        self.open.extend(&contents.lines);
        self.lines += contents.count;
        Ok(place)
    }

    pub fn finish(mut self) -> io::Result<Vec<String>> {
        self.close()?;
        Ok(self.closed)
    }

    fn close(&mut self) -> io::Result<()> {
        self.closed.push(compressed(&self.open)?);
        self.open.clear();
        self.lines = 0;
        Ok(())
    }
}

/// `bytes` in base64, compressed in the format that browsers call `deflate`.
pub(super) fn compressed(bytes: &[u8]) -> io::Result<String> {
    let mut encoder = ZlibEncoder::new(EncoderStringWriter::new(&STANDARD), LEVEL);
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?.into_inner())
}
