//! Passing over compact JSON, which is where a replay spends most of its time.
//!
//! This is the cursor's fast path. It gives up on rare or invalid JSON. The cursor then reads the same
//! value token by token, and reports any error.

use wide::u8x32;

/// The length of the valid map or list that `text` begins with. `None` unless it has no white space,
/// only whole numbers and no surrogate escapes, and nests at most `room` levels deep.
pub(super) fn compact_length(text: &[u8], room: usize) -> Option<usize> {
    let room = room.min(u64::BITS as usize);
    // A bit for each open level, the innermost lowest. It is set for a map.
    let (mut levels, mut depth, mut at) = (0_u64, 0, 0);
    loop {
        match *text.get(at)? {
            b'"' => at = string_end(text, at + 1)?,
            b'{' | b'[' if depth == room => return None,
            b'{' if text.get(at + 1) == Some(&b'}') => at += 2,
            b'[' if text.get(at + 1) == Some(&b']') => at += 2,
            b'{' => {
                (levels, depth, at) = (levels << 1 | 1, depth + 1, key_end(text, at + 1)?);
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
                b',' => break at = if in_map { key_end(text, at + 1)? } else { at + 1 },
                close if close == if in_map { b'}' } else { b']' } => {
                    (levels, depth, at) = (levels >> 1, depth - 1, at + 1);
                }
                _ => return None,
            }
        }
    }
}

/// The offset after the colon of the key that starts at `at`.
#[inline(always)]
fn key_end(text: &[u8], at: usize) -> Option<usize> {
    let end = if *text.get(at)? == b'"' { string_end(text, at + 1)? } else { return None };
    (*text.get(end)? == b':').then_some(end + 1)
}

/// The offset after the closing quote of the string that contains `at`.
#[inline(always)]
fn string_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += plain_length(text.get(at..)?);
        at += match text[at..] {
            [b'"', ..] => return Some(at + 1),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', b'0' | b'2', a, b, c, ..] if [a, b, c].iter().all(u8::is_ascii_hexdigit) => 6,
            _ => return None,
        };
    }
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
    while let Some(block) = text[length..].first_chunk() {
        let block = u8x32::from_array(*block);
        let is = |byte| block.simd_eq(u8x32::splat(byte));
        let stops = (is(b'"') | is(b'\\') | block.min(u8x32::splat(0x1f)).simd_eq(block)).to_bitmask();
        if stops != 0 {
            return length + stops.trailing_zeros() as usize;
        }
        length += 32;
    }
    length + text[length..].iter().take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\')).count()
}
