//! What every format is read into.

use super::audit::Line;
use super::kwok;
use super::watch::Record;
use crate::error::{Error, Result};
use crate::object::json::{Cursor, ScanResult};
use crate::object::{Header, Object, Text};

/// The reader of one format.
pub(in crate::trace) trait Parser {
    fn next(&mut self) -> Result<Option<Parsed>>;

    /// The file, and how far into it the reader is.
    fn position(&mut self) -> String;
}

/// What came next in a file.
pub(in crate::trace) enum Parsed {
    Item(Item),
    /// Something that was passed over without loss: a line of chatter.
    Warning(Error),
    /// The file ends in the middle of something, at this place.
    CutOff(String),
    /// A document that cannot be read. The reader has moved past it.
    Damage(Error),
}

/// One document of a file, or one item of a list in it.
pub(in crate::trace) enum Item {
    Event(Record),
    /// An object that stands alone.
    Object(Object),
    /// An object in a list, which may leave its kind to the list or to the file's name.
    Listed(Box<Header>),
    /// The end of a list, whatever it held.
    ListEnd(Envelope),
    /// The audit entries in one record of a log.
    Audit(Vec<Line>),
    Kwok(Box<kwok::Action>),
    /// A document that is well formed and none of these, with what it lacks.
    Foreign(&'static str),
}

/// What a list says of itself.
#[derive(Default)]
pub(in crate::trace) struct Envelope {
    pub api_version: Text,
    pub kind: Text,
    /// Whether it is one page of several, or breaks off.
    pub is_partial: bool,
    pub(super) has_name: bool,
}

impl Envelope {
    /// Reads or skips the value of one of the list's keys.
    pub(super) fn read_member(&mut self, cursor: &mut Cursor<'_>, key: &str) -> ScanResult<()> {
        match key {
            "apiVersion" => self.api_version = cursor.field(key)?,
            "kind" => self.kind = cursor.field(key)?,
            "metadata" if cursor.peek()? == b'{' => cursor.members(|cursor, key| {
                self.has_name |= key == "name";
                match key {
                    "continue" => cursor.field(key).map(|token: Text| self.is_partial |= !token.is_empty()),
                    _ => cursor.skip(),
                }
            })?,
            _ => cursor.skip()?,
        }
        Ok(())
    }

    pub(super) fn may_list_under(&self, key: &str) -> bool {
        match key {
            "items" => self.kind.is_empty() || self.kind.ends_with("List"),
            "records" | "events" | "logEvents" | "results" | "entries" => {
                self.kind.is_empty() && self.api_version.is_empty()
            }
            _ => false,
        }
    }
}
