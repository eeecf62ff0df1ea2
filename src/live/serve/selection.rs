//! Which objects a list or a watch is about.

use std::rc::Rc;

use serde_json::Value;

use super::events;
use super::request::Request;
use super::response::Status;
use super::target::Target;
use crate::error::Error;
use crate::kinds;
use crate::object::schema::{ApiResource, Schema};
use crate::object::tree::Tree;
use crate::object::{Object, Selector};
use crate::store::Filter;

pub(super) struct Selection {
    pub namespace: String,
    labels: Selector,
    fields: Vec<Requirement>,
    /// What the command line lets be seen at all.
    filter: Rc<Filter>,
}

struct Requirement {
    field: Field,
    value: String,
    is_equal: bool,
}

enum Field {
    Name,
    Namespace,
    /// A JSON pointer, and the value that a missing one stands for.
    At(String, &'static str),
}

impl Selection {
    pub fn new(request: &Request, target: &Target<'_>, filter: &Rc<Filter>) -> Result<Self, Status> {
        let labels =
            request.parameter("labelSelector").parse().map_err(|error: Error| Status::bad_request(error.one_line()))?;
        let terms = split_terms(request.parameter("fieldSelector"));
        let mut fields = terms.map(|term| Requirement::read(term, &target.resource)).collect::<Result<Vec<_>, _>>()?;
        if !target.name.is_empty() {
            fields.push(Requirement { field: Field::Name, value: target.name.into(), is_equal: true });
        }
        Ok(Self { namespace: target.namespace.into(), labels, fields, filter: filter.clone() })
    }

    pub fn has(&self, object: &Object) -> bool {
        let (key, mut tree) = (object.key(), None);
        let holds = |Requirement { field, value, is_equal }: &Requirement| {
            let is_same = match field {
                Field::Name => key.name() == value,
                Field::Namespace => key.namespace() == value,
                Field::At(path, missing) => match tree.get_or_insert_with(|| object.tree()).at(path) {
                    Value::Null => missing == value,
                    Value::String(text) => text == value,
                    other => value.parse::<Value>().is_ok_and(|value| value == *other),
                },
            };
            is_same == *is_equal
        };
        (self.namespace.is_empty() || key.namespace() == self.namespace)
            && self.labels.matches(object.labels())
            && self.filter.passes(key, object.labels())
            && self.fields.iter().all(holds)
    }
}

/// A backslash keeps a comma in its value.
fn split_terms(selector: &str) -> impl Iterator<Item = &str> {
    let mut is_escaped = false;
    let is_separator = move |character| {
        let is_plain = !is_escaped;
        is_escaped = is_plain && character == '\\';
        is_plain && character == ','
    };
    selector.split(is_separator).filter(|term| !term.is_empty())
}

impl Requirement {
    fn read(term: &str, resource: &ApiResource) -> Result<Self, Status> {
        let (name, value) =
            term.split_once('=').ok_or_else(|| Status::bad_request(format!("invalid field selector {term:?}")))?;
        let (name, value, is_equal) = match name.strip_suffix('!') {
            Some(name) => (name, value, false),
            None => (name, value.strip_prefix('=').unwrap_or(value), true),
        };
        let field = Field::named(name, resource)
            .ok_or_else(|| Status::bad_request(format!("field label not supported: {name}")))?;
        Ok(Self { field, value: value.replace("\\,", ",").replace("\\=", "=").replace("\\\\", "\\"), is_equal })
    }
}

impl Field {
    /// Only those that the real server has, so that a controller which works here works there.
    fn named(name: &str, resource: &ApiResource) -> Option<Self> {
        let is_defined = |field: &Value| field.text("/jsonPath").strip_prefix('.') == Some(name);
        let (path, missing) = match name {
            "metadata.name" => return Some(Self::Name),
            "metadata.namespace" => return Some(Self::Namespace),
            _ if resource.defined.items("/selectableFields").iter().any(is_defined) => (name, ""),
            _ if resource.kind == events::NEWER => return Some(Self::At(events::selectable_field(name)?, "")),
            _ => {
                let path = kinds::of(resource.kind).selectable_field(name)?;
                let zero = match path.split('.').fold(&*resource.schema, Schema::field).r#type.as_str() {
                    "boolean" => "false",
                    "integer" => "0",
                    _ => "",
                };
                (path, zero)
            }
        };
        Some(Self::At(format!("/{}", path.replace('.', "/")), missing))
    }
}
