//! The formats of strings that a definition's schema can ask for.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::NameFormat;

/// Whether `text` is of `format`. Anything is of a format that is not known, as on the server.
pub(crate) fn is_of_format(text: &str, format: &str) -> bool {
    match format {
        "byte" => base64_length(text).is_ok(),
        "cidr" => parse_cidr(text).is_some(),
        "date" => text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok(),
        "date-time" | "datetime" => parse_rfc_3339(&text.to_ascii_uppercase()).is_some(),
        // The server takes Go's durations, and also ones such as `3 days`.
        "duration" => {
            text == "0"
                || text.trim_start_matches(['+', '-', '.']).starts_with(char::is_numeric)
                    && text.ends_with(char::is_alphabetic)
        }
        "email" => text.split_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty()),
        "hostname" => !text.is_ascii() || NameFormat::Subdomain.faults(&text.to_ascii_lowercase()).is_empty(),
        "ipv4" => text.parse::<Ipv4Addr>().is_ok(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "k8s-long-name" => NameFormat::Subdomain.faults(text).is_empty(),
        "k8s-short-name" => NameFormat::Label.faults(text).is_empty(),
        "mac" => is_hexadecimal(text, &[':', '-', '.'], &[12, 16, 40]),
        "uri" => Url::parse(text).is_some(),
        "uuid" | "uuid3" | "uuid4" | "uuid5" => is_hexadecimal(text, &['-'], &[32]),
        _ => true,
    }
}

fn is_hexadecimal(text: &str, separators: &[char], lengths: &[usize]) -> bool {
    let mut digits = text.chars().filter(|letter| !separators.contains(letter));
    lengths.contains(&digits.clone().count()) && digits.all(|digit| digit.is_ascii_hexdigit())
}

/// Takes only what Go does, which is a small part of ISO 8601.
pub(crate) fn parse_rfc_3339(text: &str) -> Option<jiff::civil::DateTime> {
    let bytes = text.as_bytes();
    let has_zone = text.ends_with('Z') || matches!(bytes, [.., b'+' | b'-', _, _, b':', _, _]);
    (has_zone && bytes.len() >= 20 && [bytes[10], bytes[13], bytes[16]] == *b"T::").then_some(())?;
    match text.strip_suffix('Z') {
        Some(in_utc) => in_utc.parse().ok(),
        None => Some(jiff::tz::Offset::UTC.to_datetime(text.parse().ok()?)),
    }
}

/// The number of bytes that `text` encodes, or else the offset at which it stops being base64. Line breaks are skipped.
pub(crate) fn base64_length(text: &str) -> Result<usize, usize> {
    let (mut symbols, mut padding) = (0, 0);
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'\r' | b'\n' => {}
            b'=' if symbols % 4 >= 2 && symbols % 4 + padding < 4 => padding += 1,
            b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/' if padding == 0 => symbols += 1,
            _ => return Err(offset),
        }
    }
    match (symbols + padding) % 4 {
        0 => Ok(symbols * 3 / 4),
        rest => Err(text.len() - rest),
    }
}

/// An address and the length of its prefix.
pub(crate) fn parse_cidr(text: &str) -> Option<(IpAddr, u32)> {
    let (address, length) = text.split_once('/')?;
    let (address, length): (IpAddr, u32) = (address.parse().ok()?, length.parse().ok()?);
    (length <= if address.is_ipv4() { 32 } else { 128 }).then_some((address, length))
}

/// An absolute URL or path, with its parts as they are written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Url {
    pub scheme: String,
    /// With the port, if there is one.
    pub host: String,
    pub path: String,
    pub query: String,
}

impl Url {
    pub fn parse(text: &str) -> Option<Self> {
        let is_in_scheme = |letter: char| letter.is_ascii_alphanumeric() || "+-.".contains(letter);
        let (scheme, rest) = if text.starts_with('/') { ("", text) } else { text.split_once(':')? };
        let rest = rest.split('#').next()?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = match rest.strip_prefix("//").filter(|_| !scheme.is_empty()) {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", if rest.starts_with('/') { rest } else { "" }),
        };
        let host = authority.rsplit('@').next()?;
        let url = Self { scheme: scheme.to_lowercase(), host: host.into(), path: path.into(), query: query.into() };
        let is_valid = text.starts_with(|first: char| first == '/' || first.is_ascii_alphabetic())
            && scheme.chars().all(is_in_scheme)
            && !text.contains(|letter: char| letter.is_ascii_control())
            && !host.contains(' ')
            && url.hostname_and_port().1.bytes().all(|digit| digit.is_ascii_digit());
        is_valid.then_some(url)
    }

    pub fn hostname_and_port(&self) -> (&str, &str) {
        let parts = self.host.rsplit_once(':').filter(|_| !self.host.ends_with(']'));
        let (hostname, port) = parts.unwrap_or((&self.host, ""));
        (hostname.trim_matches(['[', ']']), port)
    }
}
