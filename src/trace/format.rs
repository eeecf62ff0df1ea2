//! Telling formats apart by content.

use memchr::memmem;

use super::input::Input;
use super::item::Item;
use super::pieces::{Piece, Pieces};
use super::text::{self, Csv, Json, Transcoded, Yaml};
use super::{kwok, native, simkube};
use crate::error::{Error, Result};

pub(super) const HOW_TO_RECORD: &str = "record with `kubectl get KIND -A --watch --output-watch-events -o json`";

/// A JSON file in a folder belongs to the trace if one of these is near its start.
const JSON_SIGNS: [&str; 7] =
    ["\"object\"", "\"apiVersion\"", "\"kind\"", "auditID", "AuditId", "\"protoPayload\"", "\"insertId\""];

const YAML_KEYS: [&str; 9] =
    ["apiVersion:", "kind:", "metadata:", "object:", "items:", "auditID:", "insertId:", "protoPayload:", "AuditId:"];

/// A file's first document may be damaged, as after `tail -c`.
const DOCUMENTS_TRIED: usize = 3;

/// How a file is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Json,
    Yaml,
    Kwok,
    /// With its delimiter.
    Csv(u8),
    Native,
    SimKube,
    /// What `kubectl get` prints without `-o`.
    Table,
    /// A container's output in a dump.
    PodLog,
    Unrecognised,
}

/// What a file tells of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Events { timed: bool },
    Audit,
    Objects,
}

/// A file of a trace, and what it was found to be.
#[derive(Clone)]
pub(super) struct Member {
    pub input: Input,
    pub format: Format,
    pub content: Content,
}

impl Member {
    /// Whatever is wrong with the file is reported when it is read in earnest.
    pub fn of(input: Input) -> Self {
        let format = input.head().map_or(Format::Json, |head| Format::of(&head));
        let mut member = Self { input, format, content: Content::Events { timed: false } };
        member.content = match member.first_item() {
            Some(Item::Event(record)) => Content::Events { timed: record.is_timed },
            Some(Item::Audit(..) | Item::Foreign) => Content::Audit,
            Some(_) => Content::Objects,
            None => member.content,
        };
        member
    }

    pub fn open(&self) -> Result<Box<dyn Pieces>> {
        let input = &self.input;
        Ok(match self.format {
            Format::Json | Format::PodLog | Format::Unrecognised => Box::new(Json::open(input)?),
            Format::Yaml | Format::Kwok => Box::new(Transcoded::new(input, Yaml::new(input.open()?, self.format))),
            Format::Csv(delimiter) => Box::new(Transcoded::new(input, Csv::new(input.open()?, delimiter))),
            Format::Native => Box::new(native::Reader::open(input)?),
            Format::SimKube => Box::new(simkube::Reader::open(input)?),
            Format::Table => {
                let error = Error::new("is kubectl's table output, which cannot be replayed").at(&input.name);
                return Err(error.note("a table has a few columns of each object, and no more").help(HOW_TO_RECORD));
            }
        })
    }

    fn first_item(&self) -> Option<Item> {
        if self.format == Format::PodLog {
            return None;
        }
        let mut pieces = self.open().ok()?;
        let documents = std::iter::from_fn(|| pieces.next().ok()?).filter(|piece| !matches!(piece, Piece::Warning(_)));
        documents.take(DOCUMENTS_TRIED).find_map(|piece| match piece {
            Piece::Item(item) => Some(item),
            _ => None,
        })
    }
}

impl Format {
    /// The format of a file that begins with `head`. Lines that tell nothing, such as a prompt, are passed over.
    fn of(head: &[u8]) -> Self {
        if native::recognises(head) {
            return Self::Native;
        }
        if simkube::recognises(head) {
            return Self::SimKube;
        }
        let has = |sign: &str| memmem::find(head, sign.as_bytes()).is_some();
        match String::from_utf8_lossy(head).split(['\n', '\r']).find_map(Self::of_line) {
            Some(Self::Yaml) if kwok::SIGNS.into_iter().any(has) => Self::Kwok,
            None | Some(Self::Json) if JSON_SIGNS.into_iter().any(has) => Self::Json,
            None | Some(Self::Json) => Self::Unrecognised,
            Some(format) => format,
        }
    }

    fn of_line(line: &str) -> Option<Self> {
        let is_heading = |first: &str| line.starts_with(first) && !line.contains(char::is_lowercase);
        let bare = line.trim_start_matches(['-', ' ', '{']);
        if YAML_KEYS.iter().any(|key| bare.starts_with(key)) {
            Some(Self::Yaml)
        } else if line.trim_start().starts_with('{') || line.starts_with("[{") || line == "[" {
            Some(Self::Json)
        } else if line.as_bytes().starts_with(text::LOG_START) {
            Some(Self::PodLog)
        } else if ["NAME ", "NAMESPACE ", "EVENT ", "LAST SEEN "].into_iter().any(is_heading) {
            Some(Self::Table)
        } else {
            Csv::delimiter_of(line).map(Self::Csv)
        }
    }
}
