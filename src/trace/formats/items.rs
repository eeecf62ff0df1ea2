//! What becomes of the parts of a file that cannot be read.

use super::item::{Item, Parsed, Parser};
use crate::error::{Error, Result};
use crate::trace::reading::Reading;

pub(in crate::trace) const HOW_TO_RECORD: &str =
    "record with `kubectl get KIND -A --watch --output-watch-events -o json`";

/// A file's items. Whatever else it has is a warning or an error.
pub(in crate::trace) struct Items {
    parser: Box<dyn Parser>,
    is_text: bool,
    skip_bad: bool,
    /// Whether there has been an item that is not foreign.
    pub found_any: bool,
    /// Whether damage has been skipped since this was last reset.
    pub skipped_any: bool,
}

impl Items {
    pub fn new(parser: Box<dyn Parser>, is_text: bool, skip_bad: bool) -> Self {
        Self { parser, is_text, skip_bad, found_any: false, skipped_any: false }
    }

    pub fn position(&mut self) -> String {
        self.parser.position()
    }

    pub fn next(&mut self, reading: &mut Reading) -> Result<Option<Item>> {
        while let Some(parsed) = self.parser.next()? {
            match parsed {
                Parsed::Item(item) => {
                    self.found_any |= !matches!(item, Item::Foreign(_));
                    return Ok(Some(item));
                }
                Parsed::Warning(warning) => reading.warn(warning),
                Parsed::CutOff(place) => {
                    reading.warn(Error::new("the file is cut off here; everything before is kept").at(place));
                }
                Parsed::Damage(damage) => self.damaged(damage, reading)?,
            }
        }
        Ok(None)
    }

    /// Treats the last item as damage.
    pub fn reject(&mut self, problem: Error, reading: &mut Reading) -> Result<()> {
        let damage = problem.at(self.parser.position());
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
