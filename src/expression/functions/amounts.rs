//! Quantities and semantic versions.

use cel::Env;

use super::Native;
use crate::object::amount::Amount;

const NO_QUANTITY: &str = "quantities must be a number with a suffix such as m, k or Mi";
const NO_VERSION: &str = "a semantic version is MAJOR.MINOR.PATCH, without a v or leading zeros";

opaque!(Amount, "kubernetes.Quantity");
opaque!(Version, "kubernetes.Semver");

macro_rules! comparisons {
    ($environment:ident, $type:ty) => {
        declare!($environment, method "isLessThan", |a: $type, b: $type| Ok(a < b));
        declare!($environment, method "isGreaterThan", |a: $type, b: $type| Ok(a > b));
        declare!($environment, method "compareTo", |a: $type, b: $type| Ok(a.cmp(&b) as i64));
    };
}

pub(super) fn declare(env: &mut Env) {
    declare!(env, function "quantity", |text: String| Ok(Amount::parse(&text).ok_or(NO_QUANTITY)?));
    declare!(env, function "isQuantity", |text: String| Ok(Amount::parse(&text).is_some()));
    declare!(env, function "sign", |amount: Amount| Ok(amount.nanos.signum() as i64));
    declare!(env, method "sign", |amount: Amount| Ok(amount.nanos.signum() as i64));
    declare!(env, method "isInteger", |amount: Amount| Ok(amount.as_integer().is_some()));
    declare!(env, method "asInteger", |amount: Amount| Ok(amount.as_integer().ok_or("cannot convert value to integer")?));
    declare!(env, method "asApproximateFloat", |amount: Amount| Ok(amount.nanos as f64 / 1e9));
    declare!(env, method "add", |a: Amount, b: Amount| Ok(a + b));
    declare!(env, method "add", |a: Amount, b: i64| Ok(a + Amount::whole(b)));
    declare!(env, method "sub", |a: Amount, b: Amount| Ok(a - b));
    declare!(env, method "sub", |a: Amount, b: i64| Ok(a - Amount::whole(b)));
    comparisons!(env, Amount);

    declare!(env, function "semver", |text: String| Ok(Version::parse(&text, false).ok_or(NO_VERSION)?));
    declare!(env, function "semver", |text: String, lax: bool| Ok(Version::parse(&text, lax).ok_or(NO_VERSION)?));
    declare!(env, function "isSemver", |text: String| Ok(Version::parse(&text, false).is_some()));
    declare!(env, function "isSemver", |text: String, lax: bool| Ok(Version::parse(&text, lax).is_some()));
    declare!(env, method "major", |version: Version| Ok(version.numbers[0]));
    declare!(env, method "minor", |version: Version| Ok(version.numbers[1]));
    declare!(env, method "patch", |version: Version| Ok(version.numbers[2]));
    comparisons!(env, Version);
}

/// The derived order is that of semantic versioning.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    numbers: [i64; 3],
    is_release: bool,
    /// The parts of a pre-release, in which numbers come before words.
    stage: Vec<Result<i64, String>>,
}

impl Version {
    /// If it `is_lax`, the text may have a `v` and leading zeros, and lack its last numbers.
    fn parse(text: &str, is_lax: bool) -> Option<Self> {
        let text = text.strip_prefix('v').filter(|_| is_lax).unwrap_or(text).split('+').next()?;
        let (core, stage) = text.split_once('-').map_or((text, None), |(core, stage)| (core, Some(stage)));
        let number = |part: &str| part.parse::<i64>().ok().filter(|number| is_lax || number.to_string() == part);
        let mut numbers = core.split('.').map(number).collect::<Option<Vec<_>>>()?;
        if is_lax && numbers.len() < 3 {
            numbers.resize(3, 0);
        }
        let part = |part: &str| match part.bytes().all(|byte| byte.is_ascii_digit()) {
            true => number(part).map(Ok),
            false => part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-').then(|| Err(part.into())),
        };
        Some(Self {
            numbers: numbers.try_into().ok()?,
            is_release: stage.is_none(),
            stage: stage.into_iter().flat_map(|stage| stage.split('.')).map(part).collect::<Option<_>>()?,
        })
    }
}
