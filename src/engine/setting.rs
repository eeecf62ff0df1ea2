//! What a user can set on a reconciler.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::object::parse_duration;

type Setter<'a> = Box<dyn FnOnce(&str) -> Result<()> + 'a>;

/// One setting of a reconciler, given as `--set RECONCILER.KEY=VALUE` or in a scenario.
pub struct Setting<'a> {
    pub(super) key: &'static str,
    pub(super) set: Setter<'a>,
}

impl<'a> Setting<'a> {
    /// A setting whose value is parsed into `field`.
    pub fn new<T: FromStr<Err: Display>>(key: &'static str, field: &'a mut T) -> Self {
        Self::with(key, |value| value.parse().map(|parsed| *field = parsed).map_err(Error::new))
    }

    /// A setting whose value is a duration such as `90s`.
    pub fn duration(key: &'static str, field: &'a mut Duration) -> Self {
        Self::with(key, |value| parse_duration(value).map(|parsed| *field = parsed))
    }

    /// A setting whose value is handed to `set`.
    pub fn with(key: &'static str, set: impl FnOnce(&str) -> Result<()> + 'a) -> Self {
        Self { key, set: Box::new(set) }
    }
}
