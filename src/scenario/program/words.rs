//! The words of a text, and which of them look like something drawn at random or read from a clock.

use std::ops::Range;

use crate::object::Time;

/// What Kubernetes' libraries draw names from.
const NAME_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";

// In these `9` is any digit, `f` any hexadecimal one, and `T` may be a space.
const UUID: &str = "ffffffff-ffff-ffff-ffff-ffffffffffff";
const DATE: &str = "9999-99-99";
const DATE_AND_TIME: &str = "9999-99-99T99:99:99";
const SECONDS_AND_FRACTION: &str = "9999999999.9";

/// The UUIDs, the times, and the runs of letters and digits in `text`.
pub(super) fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(|letter: char| letter.is_ascii_alphanumeric())?;
        end = start + length_of_word(&text[start..]);
        Some(start..end)
    })
}

fn length_of_word(text: &str) -> usize {
    let going_on = |from: usize, is_part: fn(char) -> bool| {
        text[from..].find(|letter| !is_part(letter)).map_or(text.len(), |length| from + length)
    };
    match () {
        () if begins_as(text, UUID) => UUID.len(),
        () if begins_as(text, DATE_AND_TIME) => {
            going_on(DATE_AND_TIME.len(), |letter| letter.is_ascii_digit() || "Z:.+-".contains(letter))
        }
        () if begins_as(text, DATE) => DATE.len(),
        () if begins_as(text, SECONDS_AND_FRACTION) => going_on(SECONDS_AND_FRACTION.len(), |it| it.is_ascii_digit()),
        () => going_on(0, |letter| letter.is_ascii_alphanumeric()),
    }
}

pub(super) fn is_uuid(word: &str) -> bool {
    begins_as(word, UUID)
}

/// Whatever is drawn from one of these alphabets passes, so that no draw slips through by chance.
pub(super) fn looks_random(word: &str) -> bool {
    let is_from = |alphabet: &str| word.chars().all(|letter| alphabet.contains(letter));
    word.len() >= 5 && (is_from("0123456789abcdef") || is_from(NAME_ALPHABET))
}

/// The time that `word` spells out. Its zone, which Python often leaves out, is passed over.
pub(super) fn timestamp(word: &str) -> Option<Time> {
    let (date, time) = begins_as(word, DATE_AND_TIME).then(|| word[..DATE_AND_TIME.len()].split_at(DATE.len()))?;
    format!("{date}T{}Z", &time[1..]).parse().ok()
}

/// The time that `word` would be as a date, or as seconds or finer units since 1970.
pub(super) fn possible_time(word: &str) -> Option<Time> {
    if word.len() == DATE.len() && begins_as(word, DATE) {
        return format!("{word}T12:00:00Z").parse().ok();
    }
    let whole = word.split('.').next().filter(|digits| [10, 13, 16, 19].contains(&digits.len()))?;
    whole.parse::<u64>().ok().and_then(|_| whole[..10].parse().ok()).map(Time::from_unix_seconds)
}

fn begins_as(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| match wanted {
        b'9' => byte.is_ascii_digit(),
        b'f' => byte.is_ascii_hexdigit(),
        b'T' => matches!(byte, b'T' | b' '),
        _ => byte == wanted,
    };
    text.len() >= shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}
