//! What every format is read into, and what becomes of the parts that cannot be read.

use super::Reading;
use super::format::{Format, HOW_TO_RECORD, Member};
use super::item::Item;
use crate::error::{Error, Result};

pub(super) const CUT_OFF: &str = "the file is cut off here; everything before is kept";

/// What came next in a file.
#[expect(clippy::large_enum_variant, reason = "nearly all are items, and a box would cost each an allocation")]
pub(super) enum Piece {
    Item(Item),
    /// Something that was passed over without loss: a line of chatter, or a cut-off ending.
    Warning(Error),
    /// A document that cannot be read. The reader has moved past it.
    Damage(Error),
}

/// The reader of one format.
pub(super) trait Pieces {
    fn next(&mut self) -> Result<Option<Piece>>;

    /// The file, and how far into it the reader is.
    fn position(&mut self) -> String;
}

/// A file's items. Whatever else it has is a warning or an error.
pub(super) struct Items {
    pieces: Box<dyn Pieces>,
    is_text: bool,
    skip_bad: bool,
    pub found_any: bool,
    /// Whether damage has been skipped since this was last reset.
    pub skipped_any: bool,
}

impl Items {
    pub fn new(member: &Member, pieces: Box<dyn Pieces>, skip_bad: bool) -> Self {
        let is_text = !matches!(member.format, Format::Native | Format::SimKube);
        Self { pieces, is_text, skip_bad, found_any: false, skipped_any: false }
    }

    pub fn next(&mut self, reading: &mut Reading) -> Result<Option<Item>> {
        while let Some(piece) = self.pieces.next()? {
            match piece {
                Piece::Item(item) => {
                    self.found_any = true;
                    return Ok(Some(item));
                }
                Piece::Warning(warning) => reading.warn(warning),
                Piece::Damage(damage) => self.damaged(damage, reading)?,
            }
        }
        Ok(None)
    }

    /// Treats the last item as damage.
    pub fn reject(&mut self, problem: Error, reading: &mut Reading) -> Result<()> {
        let damage = problem.at(self.pieces.position());
        self.damaged(damage, reading)
    }

    fn damaged(&mut self, damage: Error, reading: &mut Reading) -> Result<()> {
        if self.skip_bad {
            self.skipped_any = true;
            reading.skipped += 1;
            reading.warn(damage);
            Ok(())
        } else if self.is_text {
            let damage = if self.found_any { damage } else { damage.note(HOW_TO_RECORD) };
            Err(damage.help("repair the line, or pass --skip-bad to skip and count damaged events"))
        } else {
            Err(damage.help("copy the file again, or pass --skip-bad to read what is whole"))
        }
    }
}
