//! A version of an object as its difference from the one before. `page/data.js` puts it together again.

use serde::Serialize;

use crate::object::Map;

/// A stretch of the new text. Both texts are split at commas, and the pieces are joined by commas.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Piece<'a> {
    /// These parts of the old text, from the first up to but not including the second.
    Kept(usize, usize),
    New(&'a str),
}

/// The pieces that make `new` from `old`. They are few rather than the fewest, which keeps the time linear.
pub(super) fn between<'a>(old: &str, new: &'a str) -> Vec<Piece<'a>> {
    if old.is_empty() {
        return vec![Piece::New(new)];
    }
    let old: Vec<&str> = old.split(',').collect();
    let first_place: Map<&str, usize> = old.iter().enumerate().rev().map(|(place, part)| (*part, place)).collect();
    let (mut pieces, mut offset) = (Vec::new(), 0);
    for part in new.split(',') {
        let end = offset + part.len();
        match (pieces.last_mut(), || first_place.get(part)) {
            (Some(Piece::Kept(_, next)), _) if old.get(*next) == Some(&part) => *next += 1,
            (_, find) if let Some(&place) = find() => pieces.push(Piece::Kept(place, place + 1)),
            (Some(Piece::New(text)), _) => *text = &new[offset - text.len() - 1..end],
            _ => pieces.push(Piece::New(part)),
        }
        offset = end + 1;
    }
    pieces
}
