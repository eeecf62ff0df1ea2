//! Passing over compact JSON, which is where a replay spends most of its time.
//!
//! This is the cursor's fast path. It gives up on rare or invalid JSON. The cursor then reads the same
//! value token by token, and reports any error.

use wide::u8x32;

const BLOCK_BYTES: usize = u64::BITS as usize;

/// The length of the valid map or list that `text` begins with. `None` unless it has no white space,
/// only whole numbers and no surrogate escapes, and nests at most `room` levels deep.
pub(super) fn compact_length(text: &[u8], room: usize) -> Option<usize> {
    let room = room.min(u64::BITS as usize);
    // A bit for each open level, the innermost lowest. It is set for a map.
    let (mut levels, mut depth, mut at) = (0_u64, 0, 0);
    let mut strings = Strings::new(text);
    loop {
        match *text.get(at)? {
            b'"' => at = strings.pass_string()?,
            b'{' | b'[' if depth == room => return None,
            b'{' if text.get(at + 1) == Some(&b'}') => at += 2,
            b'[' if text.get(at + 1) == Some(&b']') => at += 2,
            b'{' => {
                (levels, depth, at) = (levels << 1 | 1, depth + 1, strings.pass_key(at + 1)?);
                continue;
            }
            b'[' => {
                (levels, depth, at) = (levels << 1, depth + 1, at + 1);
                continue;
            }
            _ => at += scalar_length(&text[at..])?,
        }
        // A value has ended. Close maps and lists until a comma starts the next value.
        loop {
            if depth == 0 {
                return Some(at);
            }
            let in_map = levels & 1 == 1;
            match *text.get(at)? {
                b',' => break at = if in_map { strings.pass_key(at + 1)? } else { at + 1 },
                close if close == if in_map { b'}' } else { b']' } => {
                    (levels, depth, at) = (levels >> 1, depth - 1, at + 1);
                }
                _ => return None,
            }
        }
    }
}

/// Where the strings of a text begin and end, found a block at a time.
///
/// Searching from the start of each string would have the processor wait for one search before it could begin the next.
struct Strings<'a> {
    text: &'a [u8],
    /// Where the current block begins.
    block: usize,
    /// Those of its [`stops`] that have not been passed yet.
    stops: u64,
}

impl<'a> Strings<'a> {
    #[inline(always)]
    fn new(text: &'a [u8]) -> Self {
        Self { text, block: 0, stops: stops_in(text) }
    }

    /// The offset after the colon of the key that starts at `at`.
    #[inline(always)]
    fn pass_key(&mut self, at: usize) -> Option<usize> {
        let end = if *self.text.get(at)? == b'"' { self.pass_string()? } else { return None };
        (*self.text.get(end)? == b':').then_some(end + 1)
    }

    /// The offset after the closing quote of the next string.
    #[inline(always)]
    fn pass_string(&mut self) -> Option<usize> {
        let _opening_quote = self.next_stop();
        loop {
            let at = self.next_stop();
            match *self.text.get(at..)? {
                [b'"', ..] => return Some(at + 1),
                [b'\\', b'"' | b'\\', ..] => _ = self.next_stop(),
                [b'\\', b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => {}
                [b'\\', b'u', b'0' | b'2', a, b, c, ..] if [a, b, c].iter().all(u8::is_ascii_hexdigit) => {}
                _ => return None,
            }
        }
    }

    /// The end of the text is a stop too.
    #[inline(always)]
    fn next_stop(&mut self) -> usize {
        while self.stops == 0 {
            self.block += BLOCK_BYTES;
            self.stops = stops_in(self.text.get(self.block..).unwrap_or_default());
        }
        let at = self.block + self.stops.trailing_zeros() as usize;
        self.stops &= self.stops - 1;
        at
    }
}

/// [`stops`] of the first block of `text`. A last block is filled up with control characters.
#[inline(always)]
fn stops_in(text: &[u8]) -> u64 {
    let [low, high, ..] = text.as_chunks().0 else { return stops_in_last_block(text) };
    u64::from(stops(low)) | u64::from(stops(high)) << u32::BITS
}

#[cold]
fn stops_in_last_block(text: &[u8]) -> u64 {
    let mut block = [0; BLOCK_BYTES];
    block[..text.len()].copy_from_slice(text);
    stops_in(&block)
}

/// A bit for each quote, backslash and control character.
#[inline(always)]
fn stops(block: &[u8; 32]) -> u32 {
    let block = u8x32::from_array(*block);
    let is = |byte| block.simd_eq(u8x32::splat(byte));
    (is(b'"') | is(b'\\') | block.min(u8x32::splat(0x1f)).simd_eq(block)).to_bitmask()
}

#[inline]
fn scalar_length(text: &[u8]) -> Option<usize> {
    match text {
        [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => Some(4),
        [b'f', b'a', b'l', b's', b'e', ..] => Some(5),
        [b'0', ..] => Some(1),
        [b'1'..=b'9', ..] => text.iter().take(19).position(|byte| !byte.is_ascii_digit()),
        _ => None,
    }
}

/// The number of bytes before the first quote, backslash or control character, found 32 at a time.
#[inline(always)]
pub(super) fn plain_length(text: &[u8]) -> usize {
    let mut length = 0;
    while let Some(stops) = text[length..].first_chunk().map(stops) {
        if stops != 0 {
            return length + stops.trailing_zeros() as usize;
        }
        length += 32;
    }
    length + text[length..].iter().take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\')).count()
}
