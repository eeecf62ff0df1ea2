//! What decoding a body does to it: unknown fields go, wrong types are refused, and values get their one spelling.

use serde_json::Value;

use crate::display::shortened;
use crate::object::amount::Amount;
use crate::object::formats::{base64_length, parse_rfc_3339};
use crate::object::schema::Schema;
use crate::object::{FieldPath, Step};

/// As many unknown fields as the server names, and as much as is shown of a path or value.
const MAX_UNKNOWN: usize = 100;
const MAX_SHOWN: usize = 500;

const QUANTITY: &str = "io.k8s.apimachinery.pkg.api.resource.Quantity";
const MICRO_TIME: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.MicroTime";
const RAW_EXTENSION: &str = "io.k8s.apimachinery.pkg.runtime.RawExtension";

/// What was found in one body.
pub(crate) struct Decoder<'a> {
    /// Whether the server has accepted this value here before. Such a value is left as it is, since it may have been
    /// recorded on another version of Kubernetes.
    has_precedent: &'a dyn Fn(&FieldPath<'_>, &Value) -> bool,
    /// The paths of the fields that were dropped.
    pub unknown: Vec<String>,
    /// Why Go cannot decode it. The fields of a custom resource have no Go types, and are left to validation.
    pub undecodable: Option<String>,
    /// The first value of the wrong type, as server-side apply puts it.
    pub mistyped: Option<String>,
}

/// Where a value is.
#[derive(Clone, Copy)]
struct Site<'p> {
    path: FieldPath<'p>,
    /// The full name of the struct that holds it.
    holder: &'static str,
    is_in_map: bool,
}

impl<'a> Decoder<'a> {
    pub fn decode(
        schema: &Schema,
        tree: &mut Value,
        has_precedent: &'a dyn Fn(&FieldPath<'_>, &Value) -> bool,
    ) -> Self {
        let mut decoder = Self { has_precedent, unknown: Vec::new(), undecodable: None, mistyped: None };
        decoder.walk(schema, tree, Site { path: FieldPath::ROOT, holder: "", is_in_map: false });
        decoder
    }

    fn walk(&mut self, schema: &Schema, value: &mut Value, site: Site<'_>) {
        let r#type = schema.target();
        if !fits(r#type, value) {
            return self.refuse_type(r#type, value, site);
        }
        match value {
            Value::Object(fields) => {
                fields.retain(|name, value| self.walk_field(r#type, name, value, site));
                self.fill_zeros(r#type, value, site);
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.walk_member(r#type.item(), item, Site { path: site.path.then(Step::Index(index)), ..site });
                }
            }
            _ => match respelt(r#type, value, site.is_in_map) {
                Ok(None) => {}
                _ if (self.has_precedent)(&site.path, value) => {}
                Ok(Some(spelling)) => *value = spelling,
                Err(why) => drop(self.undecodable.get_or_insert(why)),
            },
        }
    }

    /// Returns whether the field stays.
    fn walk_field(&mut self, parent: &Schema, name: &str, value: &mut Value, site: Site<'_>) -> bool {
        let (is_struct, is_in_map) = (!parent.name.is_empty(), parent.constraints.is_none() && parent.is_map());
        let path = site.path.then(if is_in_map { Step::Entry(name) } else { Step::Field(name) });
        match parent.known_field(name) {
            Some(_) if is_struct && value.is_null() => return (self.has_precedent)(&path, value),
            // Only the server writes these, and they are most of a small object.
            Some(_) if is_struct && name == "managedFields" && value.is_array() => {}
            Some(field) if is_in_map => self.walk_member(field, value, Site { path, is_in_map, ..site }),
            Some(field) => self.walk(field, value, Site { path, holder: parent.name, is_in_map }),
            None if parent.prunes && !(self.has_precedent)(&path, value) => {
                if self.unknown.len() < MAX_UNKNOWN {
                    self.unknown.push(shortened(path.to_string(), MAX_SHOWN));
                }
                return false;
            }
            None => {}
        }
        true
    }

    /// Go writes a required field even if it was never set, and strict clients rely on that.
    fn fill_zeros(&self, r#type: &Schema, value: &mut Value, site: Site<'_>) {
        let is_incomplete = r#type.defaulted.iter().any(|name| value.get(name.as_str()).is_none());
        if is_incomplete && r#type.constraints.is_none() && !(self.has_precedent)(&site.path, value) {
            for name in r#type.defaulted.iter().map(|name| name.as_str()) {
                if value[name].is_null() {
                    value[name] = r#type.field(name).default.clone().unwrap_or_default();
                }
            }
        }
    }

    /// Go's lists and maps of strings cannot hold a null.
    fn walk_member(&mut self, schema: &Schema, value: &mut Value, site: Site<'_>) {
        if value.is_null() && schema.constraints.is_none() && schema.r#type == "string" {
            *value = "".into();
        }
        self.walk(schema, value, site);
    }

    fn refuse_type(&mut self, r#type: &Schema, value: &Value, Site { path, holder, .. }: Site<'_>) {
        if self.undecodable.is_some() || (self.has_precedent)(&path, value) {
            return;
        }
        let found = match value {
            Value::Number(number) if go_type(r#type).starts_with("int") => format!("number {number}"),
            Value::Number(_) => "number".into(),
            Value::Bool(_) => "bool".into(),
            Value::String(_) => "string".into(),
            Value::Array(_) => "array".into(),
            _ => "object".into(),
        };
        let expected = match r#type.r#type.as_str() {
            "integer" | "number" => "numeric (int or float)",
            "array" => "list",
            "object" => "map",
            "" => "number or string",
            other => other,
        };
        self.mistyped.get_or_insert_with(|| format!(".{path}: expected {expected}, got {found}"));
        if r#type.constraints.is_none() {
            let field = [vec![holder.rsplit('.').next().unwrap_or_default()], path.fields()].concat().join(".");
            let why =
                format!("json: cannot unmarshal {found} into Go struct field {field} of type {}", go_type(r#type));
            self.undecodable = Some(why);
        }
    }
}

fn fits(r#type: &Schema, value: &Value) -> bool {
    let is_integer = || {
        let limit = if r#type.format == "int64" || r#type.constraints.is_some() { i64::MAX } else { i32::MAX.into() };
        value.as_f64().is_some_and(|number| number.fract() == 0.0 && (!limit as f64..=limit as f64).contains(&number))
    };
    match r#type.r#type.as_str() {
        _ if value.is_null() => true,
        "string" => value.is_string(),
        "object" => value.is_object() || r#type.name == RAW_EXTENSION,
        "array" => value.is_array(),
        "integer" => is_integer(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        _ if r#type.format == "int-or-string" => value.is_string() || is_integer(),
        _ => r#type.name != QUANTITY || value.is_string() || value.is_number(),
    }
}

/// How the server writes a plain value, if not as it is.
fn respelt(r#type: &Schema, value: &Value, is_in_map: bool) -> Result<Option<Value>, String> {
    let spelling: Value = match (value, r#type.format.as_str()) {
        (Value::String(text), _) if r#type.name == QUANTITY => quantity(text.trim(), is_in_map)?.into(),
        (Value::Number(number), _) if r#type.name == QUANTITY => quantity(&number.to_string(), is_in_map)?.into(),
        (Value::Number(number), format)
            if number.is_f64() && (r#type.r#type == "integer" || format == "int-or-string") =>
        {
            (number.as_f64().unwrap_or_default() as i64).into()
        }
        _ if r#type.constraints.is_some() => return Ok(None),
        (Value::String(text), "date-time") => {
            let unreadable = || format!("parsing time {:?}: it is not in RFC 3339", shortened(text.clone(), MAX_SHOWN));
            let time = parse_rfc_3339(text).ok_or_else(unreadable)?;
            match r#type.name {
                MICRO_TIME => format!("{time:.6}Z").into(),
                _ if text.ends_with('Z') => return Ok(None),
                _ => format!("{time:.0}Z").into(),
            }
        }
        (Value::String(text), "byte") => {
            return base64_length(text).map(|_| None).map_err(|at| format!("illegal base64 data at input byte {at}"));
        }
        _ => return Ok(None),
    };
    Ok(Some(spelling).filter(|spelling| spelling != value))
}

/// Every map of quantities is a list of resources.
fn quantity(text: &str, is_in_map: bool) -> Result<String, &'static str> {
    let is_nearly = || text.chars().all(|letter| letter.is_ascii_digit() || "+-.eEinumkKMGTP".contains(letter));
    Amount::stored_form(text, is_in_map).ok_or_else(|| match text {
        _ if !text.is_empty() && is_nearly() => "unable to parse quantity's suffix",
        _ => "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'",
    })
}

fn go_type(r#type: &Schema) -> String {
    match (r#type.r#type.as_str(), r#type.format.as_str()) {
        ("string", "byte") => "[]uint8".into(),
        ("string", _) => "string".into(),
        ("boolean", _) => "bool".into(),
        ("number", _) => "float64".into(),
        (_, "int-or-string") => "int32".into(),
        ("integer", format) => format.into(),
        ("array", _) => format!("[]{}", go_type(r#type.item().target())),
        _ if r#type.is_map() => format!("map[string]{}", go_type(r#type.field("").target())),
        _ => r#type.name.rmatch_indices('.').nth(1).map_or(r#type.name, |(dot, _)| &r#type.name[dot + 1..]).into(),
    }
}
