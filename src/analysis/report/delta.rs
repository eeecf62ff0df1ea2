//! A version of an object as its difference from the one before. `page/data.js` puts it together again.

use std::cell::LazyCell;

use serde::Serialize;

use crate::object::Map;

/// A part is looked for among this many after the last that was kept.
const NEAR: usize = 8;

/// After this many new parts in a row, all of the old text is searched.
const MISSES_BEFORE_SEARCH: usize = 6;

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
    let old: Vec<&str> = parts(old).collect();
    let first_place: LazyCell<Map<&str, usize>, _> =
        LazyCell::new(|| old.iter().enumerate().rev().map(|(place, part)| (*part, place)).collect());
    let (mut pieces, mut offset, mut next, mut misses) = (Vec::new(), 0, 0, 0);
    for part in parts(new) {
        let end = offset + part.len();
        let near = old.iter().skip(next).take(NEAR).position(|old| *old == part).map(|distance| next + distance);
        let place = near.or_else(|| (misses >= MISSES_BEFORE_SEARCH).then(|| first_place.get(part).copied())?);
        match (pieces.last_mut(), place) {
            (Some(Piece::Kept(_, after)), Some(place)) if *after == place => *after += 1,
            (_, Some(place)) => pieces.push(Piece::Kept(place, place + 1)),
            (Some(Piece::New(text)), None) => *text = &new[offset - text.len() - 1..end],
            (_, None) => pieces.push(Piece::New(part)),
        }
        (next, misses) = place.map_or((next, misses + 1), |place| (place + 1, 0));
        offset = end + 1;
    }
    pieces
}

/// As `split(',')`, which is slow for parts this short.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b',', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}
