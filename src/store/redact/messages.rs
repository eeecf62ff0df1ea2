//! Refusals and other texts, which may quote what was sent to the API server.

use std::sync::LazyLock;

use memchr::memmem::Finder;

const REDACTED: &str = "redacted";

/// The API server's refusals that are made of names alone, by what follows the object's name.
const NAMES_ONLY: [&str; 6] = [
    "not found",
    "already exists",
    "is forbidden: User ",
    "is forbidden: exceeded quota: ",
    "is forbidden: unable to create new content in namespace ",
    "the object has been modified",
];

/// The refusals that name who refused, by how they begin and where the words of that webhook or policy do.
const NAMES_FIRST: [(&str, &str); 3] = [
    ("admission webhook \"", " denied the request"),
    ("Internal error occurred: failed calling webhook \"", "\":"),
    ("is forbidden: ValidatingAdmissionPolicy '", " denied request"),
];

/// What the API server's decoders and validation say before they quote a value.
const QUOTING: [&str; 3] = ["Invalid value", "cannot be handled as", "failed to create typed"];

/// Whether a refusal with this HTTP status may come from decoding or validating the request's body.
pub(super) fn may_quote_the_request(code: u16) -> bool {
    matches!(code, 400 | 422 | 500)
}

/// As much of a refusal's `message` as is known to quote nothing.
pub(super) fn harmless_part(message: &str) -> String {
    let complaint = after_subject(message);
    if message.is_empty() || NAMES_ONLY.iter().any(|start| complaint.starts_with(start)) {
        return message.into();
    }
    let rest = |(start, end): (&str, &str)| Some(complaint.strip_prefix(start)?.split_once(end)?.1);
    match NAMES_FIRST.into_iter().find_map(rest) {
        Some(rest) => format!("{}: {REDACTED}", message[..message.len() - rest.len()].trim_end_matches(':')),
        None => REDACTED.into(),
    }
}

/// `message` without the `secrets "db"` or `secrets` that it begins with, if it does.
fn after_subject(message: &str) -> &str {
    let subject = message.trim_start_matches("Operation cannot be fulfilled on ");
    let Some((_resource, rest)) = subject.split_once(' ') else { return message };
    match rest.strip_prefix('"').and_then(|rest| rest.split_once('"')) {
        Some((_name, rest)) => rest.trim_start_matches([':', ' ']),
        None if rest.starts_with("is forbidden: ") => rest,
        None => message,
    }
}

/// Whether `text` has the word `Secret`, as against `imagePullSecrets`.
pub(super) fn mentions_a_secret(text: &str) -> bool {
    const WORD: &str = "Secret";
    static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(WORD));
    FINDER.find_iter(text.as_bytes()).any(|start| !text[start + WORD.len()..].starts_with(char::is_alphabetic))
}

/// Whether `text` looks like a Secret's manifest, or like an error that repeats a part of one.
pub(super) fn quotes_a_secret(text: &str) -> bool {
    mentions_a_secret(text) && (QUOTING.iter().any(|words| text.contains(words)) || has_data_field(text))
}

/// Whether `text` has `data` or `stringData` as a key: in JSON, in YAML, or as Go and Python print a map.
fn has_data_field(text: &str) -> bool {
    ["data", "Data"].into_iter().flat_map(|key| text.match_indices(key)).any(|(start, key)| {
        let (before, after) = (&text[..start], text[start + key.len()..].trim_start_matches(['"', '\'', '\\']));
        after.starts_with(':') && !before.ends_with("meta")
    })
}
