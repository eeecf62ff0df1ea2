//! One file of a trace, and what it holds.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::trace::files::Input;
use crate::trace::formats::audit::WHAT_TO_EXPORT;
use crate::trace::formats::{Format, HOW_TO_RECORD, Item, Items, Parsed, excerpt};

/// A file's first documents may be damaged, as after `tail -c`.
const DAMAGE_TRIED: usize = 3;

#[derive(Clone)]
pub(in crate::trace) struct TraceFile {
    pub input: Input,
    pub format: Format,
    pub content: Content,
    pub given: Given,
}

/// What a file tells of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::trace) enum Content {
    Events {
        timed: bool,
    },
    Audit,
    Objects,
    /// It begins with damage, which is reported when it is read in earnest.
    Unreadable,
    /// It is empty, or of some other program.
    Nothing,
}

/// How a file came to be part of a trace.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::trace) enum Given {
    ByName,
    /// With the name of its folder or archive.
    InBundle(Arc<str>),
    AsBytes,
}

impl TraceFile {
    pub fn new(input: Input, format: Format, given: Given) -> Self {
        Self { content: content(&input, format).unwrap_or(Content::Unreadable), input, format, given }
    }

    /// A file that is read whatever it looks like.
    pub fn named(input: Input, given: Given) -> Self {
        let format = input.head().map_or(Format::Json, |head| Format::of(&head));
        Self::new(input, format, given)
    }

    pub fn items(&self, skip_bad: bool) -> Result<Items> {
        let parser = self.format.open(&self.input)?;
        if self.content == Content::Nothing && self.given == Given::ByName {
            return Err(self.holds_nothing());
        }
        Ok(Items::new(parser, self.format.is_text(), skip_bad))
    }

    pub fn holds_nothing(&self) -> Error {
        let error = Error::new("holds no events, no objects and no audit entry of a Kubernetes API server");
        let head = self.input.head().unwrap_or_default();
        let first_line = head.trim_ascii().split(|byte| *byte == b'\n').next().unwrap_or_default();
        if first_line.is_empty() {
            return error.at(&self.input.name).note("it is empty").help("leave it out, or name its folder");
        }
        error
            .at(&self.input.name)
            .note(format!("it begins with: {}", excerpt(first_line)))
            .help(format!("{HOW_TO_RECORD}; for an audit log, {WHAT_TO_EXPORT}"))
    }
}

/// The first item of Kubernetes tells. An export may have any number of other records before it.
fn content(input: &Input, format: Format) -> Result<Content> {
    let mut parser = format.open(input)?;
    if !format.is_text() {
        return Ok(Content::Events { timed: true });
    }
    let (mut damaged, mut has_foreign, mut has_list, mut is_cut_off) = (0, false, false, false);
    while damaged < DAMAGE_TRIED
        && let Some(parsed) = parser.next()?
    {
        match parsed {
            Parsed::Item(Item::Event(record)) => return Ok(Content::Events { timed: record.is_timed }),
            Parsed::Item(Item::Audit(_)) => return Ok(Content::Audit),
            Parsed::Item(Item::Object(_) | Item::Listed(_) | Item::Kwok(_)) => return Ok(Content::Objects),
            Parsed::Item(Item::ListEnd(list)) => {
                has_list |= list.kind.ends_with("List") && !list.api_version.starts_with("audit.");
            }
            Parsed::Item(Item::Foreign(_)) => has_foreign = true,
            Parsed::Damage(_) => damaged += 1,
            Parsed::CutOff(_) => is_cut_off = true,
            Parsed::Warning(_) => {}
        }
    }
    Ok(if damaged > 0 || is_cut_off {
        Content::Unreadable
    } else if has_list && !has_foreign {
        Content::Objects
    } else {
        Content::Nothing
    })
}
