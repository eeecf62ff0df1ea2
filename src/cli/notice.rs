//! What a command that keeps running says along the way.

use std::io::{self, Write};

use super::warn;
use crate::display::printable;
use crate::live::Announcement;

pub(super) fn announce(notice: Announcement) {
    match notice {
        Announcement::Warning(warning) => warn(&warning),
        Announcement::Progress(text) => drop(writeln!(io::stderr(), "{}", printable(&text))),
    }
}
