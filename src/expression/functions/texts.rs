//! Regular expressions, and named formats.

use cel::{Env, Value};

use super::{Called, Native};
use crate::expression::budget::{VALUE_COST, spend};
use crate::expression::patterns::{compiled_for, is_match};
use crate::object::NameFormat;
use crate::object::formats::is_of_format;

/// What stands in for `matches`.
pub(in crate::expression) const MATCHES: &str = "@matches";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Name(NameFormat),
    /// The start of a name, as in `generateName`.
    Prefix(NameFormat),
    /// One that a schema can ask for.
    Text(&'static str),
}

opaque!(Format, "kubernetes.NamedFormat");

/// Declares `format.NAME()` for each, and `format.named(NAME)`.
macro_rules! formats {
    ($environment:ident, $($name:literal => $format:expr,)*) => {
        $(declare!($environment, function concat!("format.", $name), | | Ok($format));)*
        declare!($environment, function "format.named", |name: String| Ok(match name.as_str() {
            $($name => Some($format),)*
            _ => None,
        }));
    };
}

pub(super) fn declare(env: &mut Env) {
    declare!(env, function MATCHES, |text: String, pattern: String| Ok(is_match(&pattern, &text)?));
    declare!(env, method "find", |text: String, pattern: String| Ok(find(&text, &pattern, 1)?.pop().unwrap_or("".into())));
    declare!(env, method "findAll", |text: String, pattern: String| find(&text, &pattern, -1));
    declare!(env, method "findAll", |text: String, pattern: String, limit: i64| find(&text, &pattern, limit));

    formats! { env,
        "dns1123Label" => Format::Name(NameFormat::Label),
        "dns1123Subdomain" => Format::Name(NameFormat::Subdomain),
        "dns1035Label" => Format::Name(NameFormat::ServiceName),
        "qualifiedName" => Format::Name(NameFormat::Qualified),
        "labelValue" => Format::Name(NameFormat::LabelValue),
        "dns1123LabelPrefix" => Format::Prefix(NameFormat::Label),
        "dns1123SubdomainPrefix" => Format::Prefix(NameFormat::Subdomain),
        "dns1035LabelPrefix" => Format::Prefix(NameFormat::ServiceName),
        "uri" => Format::Text("uri"),
        "uuid" => Format::Text("uuid"),
        "byte" => Format::Text("byte"),
        "date" => Format::Text("date"),
        "datetime" => Format::Text("date-time"),
    }
    declare!(env, method "validate", |format: Format, text: String| {
        let faults: Vec<Value> = format.faults(&text).into_iter().map(Value::from).collect();
        Ok(Some(faults).filter(|faults| !faults.is_empty()))
    });
}

/// The first matches, or all for a negative `limit`. Each search may read the whole text.
fn find(text: &str, pattern: &str, limit: i64) -> Called<Vec<Value>> {
    let regex = compiled_for(pattern, text)?;
    let found = regex.find_iter(text).take(limit.try_into().unwrap_or(usize::MAX));
    found.map(|found| Ok(spend(VALUE_COST + text.len() as u64).map(|()| found.as_str().into())?)).collect()
}

impl Format {
    fn faults(self, text: &str) -> Vec<String> {
        match self {
            Self::Name(format) => format.faults(text),
            Self::Prefix(format) => {
                format.faults(&text.strip_suffix('-').map_or(text.into(), |start| format!("{start}a")))
            }
            Self::Text(format) if is_of_format(text, format) => Vec::new(),
            Self::Text(format) => vec![format!("invalid {format}")],
        }
    }
}
