//! Telling formats apart by the start of a file.

use memchr::memmem;

use super::item::Parser;
use super::items::HOW_TO_RECORD;
use super::text::{ContainerLog, Csv, Json, Transcoded, Yaml, lines};
use super::{kwok, native, simkube};
use crate::error::{Error, Result};
use crate::trace::files::Input;

/// A JSON file in a folder belongs to the trace if one of these is near its start.
const JSON_SIGNS: [&str; 8] = [
    "\"object\"",
    "\"apiVersion\"",
    "\"kind\"",
    "\"metadata\"",
    "auditID",
    "AuditId",
    "\"protoPayload\"",
    "\"insertId\"",
];

const YAML_KEYS: [&str; 9] =
    ["apiVersion:", "kind:", "metadata:", "object:", "items:", "auditID:", "insertId:", "protoPayload:", "AuditId:"];

/// A title and a prompt may stand above the objects of a file.
const MAX_HEADING_LINES: usize = 2;

/// How a file is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::trace) enum Format {
    Json,
    Yaml,
    Kwok,
    /// With its delimiter.
    Csv(u8),
    /// Lines of a log, with audit entries after a prefix.
    Prefixed,
    /// What a container runtime made of an API server's output.
    ContainerLog,
    Native,
    SimKube,
    /// What `kubectl get` prints without `-o`.
    Table,
    /// A container's output in a dump.
    PodLog,
    Unrecognised,
}

impl Format {
    /// The format of a file that begins with `head`. Lines that tell nothing, such as a prompt, are passed over.
    pub fn of(head: &[u8]) -> Self {
        if native::recognises(head) {
            return Self::Native;
        }
        if simkube::recognises(head) {
            return Self::SimKube;
        }
        let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
        match String::from_utf8_lossy(head).split(['\n', '\r']).find_map(Self::of_line) {
            Some(Self::Yaml) if kwok::SIGNS.into_iter().any(has) => Self::Kwok,
            None | Some(Self::Json) if JSON_SIGNS.into_iter().any(has) => Self::Json,
            None | Some(Self::Json) => Self::Unrecognised,
            Some(format) => format,
        }
    }

    pub fn is_text(self) -> bool {
        !matches!(self, Self::Native | Self::SimKube)
    }

    pub fn open(self, input: &Input) -> Result<Box<dyn Parser>> {
        Ok(match self {
            Self::Json | Self::PodLog | Self::Unrecognised => Box::new(Json::new(input, input.open()?)),
            Self::Prefixed => Box::new(Json::new(input, input.open()?).among_other_lines()),
            Self::ContainerLog => {
                Box::new(Json::new(input, Box::new(ContainerLog::new(input.open()?))).among_other_lines())
            }
            Self::Yaml | Self::Kwok => Box::new(Transcoded::new(input, Yaml::new(input.open()?, self == Self::Kwok))),
            Self::Csv(delimiter) => Box::new(Transcoded::new(input, Csv::new(input.open()?, delimiter))),
            Self::Native => Box::new(native::Reader::open(input)?),
            Self::SimKube => Box::new(simkube::Reader::open(input)?),
            Self::Table => {
                let error = Error::new("is kubectl's table output, which cannot be replayed").at(&input.name);
                return Err(error.note("a table has a few columns of each object, and no more").help(HOW_TO_RECORD));
            }
        })
    }

    fn of_line(line: &str) -> Option<Self> {
        let is_heading = |first: &str| line.starts_with(first) && !line.contains(char::is_lowercase);
        let bare = line.trim_start_matches(['-', ' ', '{']);
        if YAML_KEYS.iter().any(|key| bare.starts_with(key)) {
            Some(Self::Yaml)
        } else if ContainerLog::recognises(line) {
            Some(Self::ContainerLog)
        } else if line.trim_start().starts_with('{') || line.starts_with("[{") || line == "[" {
            Some(Self::Json)
        } else if line.as_bytes().starts_with(lines::LOG_START) {
            Some(Self::PodLog)
        } else if ["NAME ", "NAMESPACE ", "EVENT ", "LAST SEEN "].into_iter().any(is_heading) {
            Some(Self::Table)
        } else {
            let prefixed = || lines::entry_start(line.as_bytes()).map(|_| Self::Prefixed);
            Csv::delimiter_of(line).map(Self::Csv).or_else(prefixed)
        }
    }
}

/// Whether a file that cannot be read, and begins with `head`, was meant to hold objects or audit entries.
pub(in crate::trace) fn mentions_objects(head: &[u8]) -> bool {
    let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
    let has_key = |key: &str| has(&format!("\"{key}\"")) || has(&format!("{key}:"));
    has_key("auditID") || has_key("apiVersion") || (has_key("metadata") && (has_key("kind") || has_key("items")))
}

/// Whether a file of `format` that begins with `head` is a log or a text, which at most quotes objects.
pub(in crate::trace) fn begins_with_prose(format: Format, head: &[u8]) -> bool {
    let head = String::from_utf8_lossy(head);
    let above = || head.split(['\n', '\r']).take_while(|line| Format::of_line(line).is_none());
    let is_yaml = |line: &str| format != Format::Json && (line.starts_with(' ') || lines::begins_yaml(line.as_bytes()));
    let is_prose = |line: &&str| {
        !(line.trim().is_empty() || line.starts_with('-') || lines::is_chatter(line.as_bytes()) || is_yaml(line))
    };
    above().any(|line| lines::is_stamped(line.as_bytes())) || above().filter(is_prose).count() > MAX_HEADING_LINES
}
