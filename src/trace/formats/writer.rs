//! Writing a trace in the format that a file's name asks for.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::write::GzEncoder;

use super::native;
use super::watch::write_jsonl;
use crate::error::{Error, Result};
use crate::trace::event::{Event, Fact, Origin};
use crate::trace::inventory::Marker;

type Sink = BufWriter<Box<dyn Write>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Jsonl,
    Zstd,
    Gzip,
    Native,
}

impl Encoding {
    const ALL: [Self; 4] = [Self::Jsonl, Self::Zstd, Self::Gzip, Self::Native];

    /// The encoding that the end of `path` asks for. Standard output, `-`, gets JSON lines.
    pub fn of(path: &Path) -> Result<Self> {
        let name = path.to_string_lossy();
        Self::ALL.into_iter().find(|encoding| name == "-" || name.ends_with(encoding.ending())).ok_or_else(|| {
            let error = Error::new("the name does not say which format to write").at(path.display());
            error.help("end it in .jsonl, .jsonl.zst, .jsonl.gz or .kre")
        })
    }

    pub fn ending(self) -> &'static str {
        match self {
            Self::Jsonl => ".jsonl",
            Self::Zstd => ".jsonl.zst",
            Self::Gzip => ".jsonl.gz",
            Self::Native => ".kre",
        }
    }
}

/// A trace that is being written. It is whole only after [`TraceWriter::finish`].
pub(crate) struct TraceWriter(Encoder);

enum Encoder {
    Jsonl(Sink),
    Zstd(BufWriter<zstd::Encoder<'static, Sink>>),
    Gzip(Box<BufWriter<GzEncoder<Sink>>>),
    Native(Box<native::Writer<Sink>>),
}

impl TraceWriter {
    /// A native log's census looks for the marks of `markers`.
    pub fn new(encoding: Encoding, out: Box<dyn Write>, markers: Vec<Marker>) -> io::Result<Self> {
        let out = BufWriter::new(out);
        Ok(Self(match encoding {
            Encoding::Jsonl => Encoder::Jsonl(out),
            Encoding::Zstd => Encoder::Zstd(BufWriter::new(zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?)),
            Encoding::Gzip => {
                Encoder::Gzip(Box::new(BufWriter::new(GzEncoder::new(out, flate2::Compression::default()))))
            }
            Encoding::Native => Encoder::Native(Box::new(native::Writer::new(out, markers)?)),
        }))
    }

    /// Writes `event`. JSON lines leave inferred coverage to their reader's census.
    pub fn write(&mut self, event: &Event) -> io::Result<()> {
        match &mut self.0 {
            Encoder::Native(writer) => writer.write(event),
            _ if event.origin == Origin::Inferred => Ok(()),
            Encoder::Jsonl(out) => write_jsonl(out, event),
            Encoder::Zstd(out) => write_jsonl(out, event),
            Encoder::Gzip(out) => write_jsonl(out, event),
        }
    }

    pub fn write_line(&mut self, line: &str) -> io::Result<()> {
        match &mut self.0 {
            Encoder::Jsonl(out) => writeln!(out, "{line}"),
            Encoder::Zstd(out) => writeln!(out, "{line}"),
            Encoder::Gzip(out) => writeln!(out, "{line}"),
            Encoder::Native(_) => Err(io::Error::other("a .kre file cannot hold an audit log's lines; write .jsonl")),
        }
    }

    /// Writes a checkpoint of `state` if the format has them and one is due.
    pub fn offer_checkpoint(&mut self, state: impl FnOnce() -> Vec<Fact>) -> io::Result<()> {
        match &mut self.0 {
            Encoder::Native(writer) if writer.wants_checkpoint() => writer.checkpoint(state()),
            _ => Ok(()),
        }
    }

    /// Makes what has been written so far readable, as a cut-off file.
    #[cfg(feature = "live")]
    pub fn flush(&mut self) -> io::Result<()> {
        match &mut self.0 {
            Encoder::Jsonl(out) => out.flush(),
            Encoder::Zstd(out) => out.flush(),
            Encoder::Gzip(out) => out.flush(),
            Encoder::Native(writer) => writer.flush(),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self.0 {
            Encoder::Jsonl(mut out) => out.flush(),
            Encoder::Zstd(out) => out.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?.flush(),
            Encoder::Gzip(out) => out.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?.flush(),
            Encoder::Native(writer) => writer.finish(),
        }
    }
}
