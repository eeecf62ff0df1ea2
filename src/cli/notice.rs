//! What a command that keeps running says along the way.

use std::io::{self, Write};

use super::warn;
use crate::display::printable;
use crate::live::Notice;

pub(super) fn announce(notice: Notice) {
    match notice {
        Notice::Warning(warning) => warn(&warning),
        Notice::Progress(text) => drop(writeln!(io::stderr(), "{}", printable(&text))),
    }
}
