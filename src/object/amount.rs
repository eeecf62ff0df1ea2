//! Resource quantities as the server reads and writes them: exactly, and in the notation that they came in.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Sub};

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

const NANOS: i128 = 1_000_000_000;

/// Larger amounts are cut to this, so that sums have room.
const MAX_NANOS: i128 = 10_i128.pow(36);

/// The powers of 1000 from -3 up, and those of 1024 from 0.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// A quantity such as `250m` or `1.5Gi`. It is displayed in its canonical form, such as `1536Mi`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Amount {
    /// In billionths.
    pub nanos: i128,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Notation {
    #[default]
    Decimal,
    Binary,
    Exponent,
}

/// A quantity's text, taken apart: its value is `digits × 10^exponent × 1024^power`.
struct Written {
    is_negative: bool,
    digits: String,
    exponent: i32,
    power: u32,
    notation: Notation,
}

impl Written {
    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let place = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
        let (notation, exponent, power) = match (place(&DECIMAL), place(&BINARY)) {
            (Some(place), _) => (Notation::Decimal, place as i32 * 3 - 9, 0),
            (_, Some(place)) => (Notation::Binary, 0, place as u32),
            _ => (Notation::Exponent, suffix.strip_prefix(['e', 'E'])?.parse().ok()?, 0),
        };
        (!text.is_empty() && !fraction.contains('.')).then(|| Self {
            is_negative: text.starts_with('-'),
            digits: format!("{}{fraction}", whole.trim_start_matches('0')),
            exponent: exponent.saturating_sub_unsigned(fraction.len() as u32),
            power,
            notation,
        })
    }

    /// What is finer than a billionth is rounded away from zero.
    fn amount(&self) -> Amount {
        // With more digits than these, multiplying by the largest power would overflow.
        let digits = self.digits.trim_start_matches('0');
        let (kept, cut) = digits.split_at(digits.len().min(if self.power == 0 { 36 } else { 19 }));
        let number = kept.parse::<u128>().unwrap_or(0) + u128::from(cut.bytes().any(|digit| digit != b'0'));
        let (number, shift) = (number << (10 * self.power), i64::from(self.exponent) + cut.len() as i64 + 9);
        let factor = 10_u128.saturating_pow(shift.unsigned_abs().min(64) as u32);
        let size = if shift < 0 { number.div_ceil(factor) } else { number.saturating_mul(factor) };
        let limit = if self.notation == Notation::Binary { i128::from(i64::MAX) * NANOS } else { MAX_NANOS };
        let size = size.min(limit as u128) as i128;
        Amount { nanos: if self.is_negative { -size } else { size }, notation: self.notation }
    }

    /// Whether the server takes it for canonical and keeps its text, as it does even with `1.250`.
    fn looks_canonical(&self, text: &str) -> bool {
        self.notation != Notation::Binary
            && (self.exponent % 3 == 0 && self.exponent >= -9)
            && (1..=18).contains(&self.digits.len())
            && text.trim_start_matches(['+', '-', '0']).starts_with(|it: char| it.is_ascii_digit())
            && !self.digits.ends_with("000")
    }
}

impl Amount {
    pub fn parse(text: &str) -> Option<Self> {
        Written::parse(text).map(|written| written.amount())
    }

    /// Reads a string or a number.
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(text.trim()),
            Value::Number(number) => Self::parse(&number.to_string()),
            _ => None,
        }
    }

    pub fn whole(units: i64) -> Self {
        Self { nanos: i128::from(units) * NANOS, ..Self::default() }
    }

    /// Its value, if that is a whole number.
    pub fn as_integer(self) -> Option<i64> {
        (self.nanos % NANOS == 0).then(|| (self.nanos / NANOS).try_into().ok()).flatten()
    }

    /// `text` as the server stores it. Amounts in a list of resources are rounded up to thousandths.
    pub fn stored_form(text: &str, is_in_resource_list: bool) -> Option<String> {
        let written = Written::parse(text)?;
        let (exact, step) = (written.amount(), if is_in_resource_list { 1_000_000 } else { 1 });
        let nanos = exact.nanos.unsigned_abs().next_multiple_of(step) as i128 * exact.nanos.signum();
        let is_kept = nanos == exact.nanos && (written.looks_canonical(text) || nanos.abs() == MAX_NANOS);
        Some(if is_kept { text.into() } else { Self { nanos, ..exact }.to_string() })
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos == 0 {
            return f.write_str("0");
        }
        let is_binary =
            self.notation == Notation::Binary && self.nanos % NANOS == 0 && self.nanos.abs() >= 1024 * NANOS;
        let (mut number, base, suffixes) =
            if is_binary { (self.nanos / NANOS, 1024, &BINARY[..]) } else { (self.nanos, 1000, &DECIMAL[..]) };
        let mut place = 0;
        while number % base == 0 && place + 1 < suffixes.len() {
            (number, place) = (number / base, place + 1);
        }
        match suffixes[place] {
            suffix if suffix.is_empty() || self.notation != Notation::Exponent => write!(f, "{number}{suffix}"),
            _ => write!(f, "{number}e{}", place as i32 * 3 - 9),
        }
    }
}

/// A sum has the notation of its first part that is not zero.
impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let notation = if self.nanos == 0 { other.notation } else { self.notation };
        Self { nanos: self.nanos.saturating_add(other.nanos).clamp(-MAX_NANOS, MAX_NANOS), notation }
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(Self { nanos: other.nanos.saturating_neg(), ..other })
    }
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

impl Eq for Amount {}

impl PartialOrd for Amount {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Amount {
    fn cmp(&self, other: &Self) -> Ordering {
        self.nanos.cmp(&other.nanos)
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        Self::of(&value).ok_or_else(|| de::Error::custom(format!("{value} is not a quantity")))
    }
}
