//! Resource quantities, such as `250m` and `1.5Gi`.

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

/// An amount in thousandths, the finest step that a scheduler counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Quantity(pub i128);

const SUFFIXES: [(&str, f64); 15] = [
    ("Ki", (1_u64 << 10) as f64),
    ("Mi", (1_u64 << 20) as f64),
    ("Gi", (1_u64 << 30) as f64),
    ("Ti", (1_u64 << 40) as f64),
    ("Pi", (1_u64 << 50) as f64),
    ("Ei", (1_u64 << 60) as f64),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
];

impl Quantity {
    pub const ONE: Self = Self(1000);

    fn parse(text: &str) -> Option<Self> {
        let (number, factor) = SUFFIXES
            .iter()
            .find_map(|(suffix, factor)| Some((text.strip_suffix(suffix)?, *factor)))
            .unwrap_or((text, 1.0));
        let amount = number.parse::<f64>().ok().filter(|amount| amount.is_finite())? * factor;
        // The server caps amounts at the largest 64-bit integer too.
        Some(Self((amount.clamp(i64::MIN as f64, i64::MAX as f64) * 1000.0).round() as i128))
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        Self::parse(&text).ok_or_else(|| de::Error::custom(format!("`{text}` is not a quantity")))
    }
}
