//! Regular expressions in Go's dialect, for CEL and for a schema's `pattern`.

use std::rc::Rc;

use regex::{Regex, RegexBuilder};

use super::EvaluationError;
use super::budget::{Memo, spend};

/// Enough for `.{1,1000}`, and Go repeats nothing more often.
const MAX_COMPILED_BYTES: usize = 2 << 20;

/// So that one budget compiles 200 patterns.
const COMPILE_COST: u64 = 1_000_000;

pub(crate) fn is_match(pattern: &str, text: &str) -> Result<bool, EvaluationError> {
    Ok(compiled_for(pattern, text)?.is_match(text))
}

/// Whether `pattern` is well formed, which takes much less time than compiling it.
pub(crate) fn check_pattern(pattern: &str) -> Result<(), String> {
    match RegexBuilder::new(&translated(pattern)).size_limit(0).build() {
        Err(error @ regex::Error::Syntax(_)) => Err(worded(&error)),
        _ => Ok(()),
    }
}

/// The compiled `pattern`, with one search of `text` paid for.
pub(super) fn compiled_for(pattern: &str, text: &str) -> Result<Rc<Regex>, EvaluationError> {
    thread_local!(static COMPILED: Memo<Regex> = Memo::keeping(64));
    spend(pattern.len() as u64 * (text.len() as u64 / 8 + 1))?;
    let compile =
        || RegexBuilder::new(&translated(pattern)).size_limit(MAX_COMPILED_BYTES).build().map_err(|it| worded(&it));
    COMPILED.with(|memo| memo.get(pattern, COMPILE_COST, compile))
}

fn worded(error: &regex::Error) -> String {
    let why = error.to_string();
    format!("error parsing regexp: {}", why.lines().last().unwrap_or_default().trim_start_matches("error: "))
}

/// In Go `\w` and the like are of ASCII, classes do not nest, and a brace that begins no count is a letter.
fn translated(pattern: &str) -> String {
    let (mut rust, mut rest, mut is_in_class) = (String::new(), pattern, false);
    while let Some(letter) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let length = match letter {
            '\\' if rest[1..].starts_with('Q') => through(r"\E"),
            '\\' if ["p{", "P{", "x{"].iter().any(|start| rest[1..].starts_with(start)) => through("}"),
            '\\' => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
            '[' if is_in_class && rest.starts_with("[:") && rest.get(..12).unwrap_or(rest).contains(":]") => {
                through(":]")
            }
            '[' if !is_in_class => {
                ["[^]", "[]", "[^", "["].iter().find(|it| rest.starts_with(*it)).map_or(1, |it| it.len())
            }
            _ => letter.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        match token {
            r"\d" => rust += "[0-9]",
            r"\D" => rust += "[^0-9]",
            r"\w" => rust += "[0-9A-Za-z_]",
            r"\W" => rust += "[^0-9A-Za-z_]",
            r"\s" => rust += r"[\t\n\f\r ]",
            r"\S" => rust += r"[^\t\n\f\r ]",
            r"\b" => rust += r"(?-u:\b)",
            r"\<" | r"\>" => rust += &token[1..],
            "[" | "&" | "~" if is_in_class => rust += &regex::escape(token),
            "-" if is_in_class && (rust.ends_with('-') || rest.starts_with("--")) => rust += r"\-",
            "{" if !is_in_class && !begins_with_count(rest) => rust += r"\{",
            _ if token.starts_with(r"\Q") => rust += &regex::escape(token[2..].trim_end_matches(r"\E")),
            _ => {
                is_in_class = letter == '[' || (is_in_class && token != "]");
                rust += token;
            }
        }
    }
    rust
}

/// Whether `text` begins as `3}`, `3,}` or `3,5}` do.
fn begins_with_count(text: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let rest = text.trim_start_matches(is_digit);
    text.starts_with(is_digit) && rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(is_digit).starts_with('}')
}
