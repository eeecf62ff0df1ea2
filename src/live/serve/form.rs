//! The forms in which a client can ask for objects: whole, as their metadata, or as rows of a `Table`.

use std::borrow::Cow;
use std::rc::Rc;

use http::header::ACCEPT;
use serde_json::{Value, json};

use super::columns::{self, Column};
use super::events;
use super::request::Request;
use super::response::Status;
use crate::object::schema::ApiResource;
use crate::object::tree::Tree;
use crate::object::{Object, Time};

const META: &str = "meta.k8s.io/v1";

pub(super) struct Form {
    resource: Rc<ApiResource>,
    shape: Shape,
}

enum Shape {
    Whole,
    Metadata,
    /// The columns, and the shape in which a row has its object.
    Table(Vec<Column>, Option<Box<Shape>>),
}

impl Form {
    /// The first that the client accepts.
    pub fn negotiate(request: &Request, resource: &Rc<ApiResource>) -> Result<Self, Status> {
        let shape = |accepted: &str| {
            let mut parts = accepted.split(';').map(str::trim);
            parts.next().filter(|media| ["", "*/*", "application/*", "application/json"].contains(media))?;
            match parts.find_map(|part| part.strip_prefix("as=")) {
                None => Some(Shape::Whole),
                Some("PartialObjectMetadata" | "PartialObjectMetadataList") => Some(Shape::Metadata),
                Some("Table") => {
                    let object = match request.parameter("includeObject") {
                        "None" => None,
                        "Object" => Some(Shape::Whole),
                        _ => Some(Shape::Metadata),
                    };
                    Some(Shape::Table(columns::of(resource), object.map(Box::new)))
                }
                Some(_) => None,
            }
        };
        let shape = request.header(ACCEPT).split(',').find_map(shape);
        let shape =
            shape.ok_or_else(|| Status::new(406, "NotAcceptable", "this server answers only in application/json"))?;
        Ok(Self { resource: resource.clone(), shape })
    }

    /// One object by itself.
    pub fn object<'a>(&self, object: &'a Object, now: Time) -> Cow<'a, str> {
        match self.shape {
            Shape::Table(..) => {
                let opening = self.list_opening(&json!({"resourceVersion": object.meta().resource_version}));
                format!("{opening}{}]}}", self.item(object, now)).into()
            }
            _ => self.item(object, now),
        }
    }

    /// The JSON of a list, up to the `[` of its items.
    pub fn list_opening(&self, metadata: &Value) -> String {
        let (api_version, kind) = self.type_of_list();
        let items = match &self.shape {
            Shape::Table(columns, _) => {
                format!(r#""columnDefinitions":{},"rows""#, columns.iter().map(Column::definition).collect::<Value>())
            }
            _ => r#""items""#.into(),
        };
        format!(r#"{{"kind":{},"apiVersion":{},"metadata":{metadata},{items}:["#, json!(kind), json!(api_version))
    }

    pub fn item<'a>(&self, object: &'a Object, now: Time) -> Cow<'a, str> {
        self.shaped(&self.shape, object, now)
    }

    /// An object that has nothing but this metadata. A table has no place for one.
    pub fn bookmark(&self, metadata: Value) -> Option<Value> {
        let (api_version, kind) = match self.shape {
            Shape::Whole => (self.resource.api_version, self.resource.kind.name()),
            Shape::Metadata => (META, "PartialObjectMetadata"),
            Shape::Table(..) => return None,
        };
        Some(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}))
    }

    fn type_of_list(&self) -> (&str, String) {
        match self.shape {
            Shape::Whole => (self.resource.api_version, format!("{}List", self.resource.kind)),
            Shape::Metadata => (META, "PartialObjectMetadataList".into()),
            Shape::Table(..) => (META, "Table".into()),
        }
    }

    fn shaped<'a>(&self, shape: &Shape, object: &'a Object, now: Time) -> Cow<'a, str> {
        match shape {
            Shape::Whole if object.api_version() == self.resource.api_version => object.json().into(),
            // As for a definition without a conversion webhook, versions differ only in their name.
            Shape::Whole => {
                let mut tree = object.tree();
                if self.resource.kind == events::NEWER {
                    events::as_newer(&mut tree);
                }
                tree.set("/apiVersion", self.resource.api_version);
                tree.to_string().into()
            }
            Shape::Metadata => {
                json!({"apiVersion": META, "kind": "PartialObjectMetadata", "metadata": object.tree().remove("/metadata")}).to_string().into()
            }
            Shape::Table(columns, inner) => {
                let inner = inner.as_ref().map_or("null".into(), |shape| self.shaped(shape, object, now));
                format!(r#"{{"cells":{},"object":{inner}}}"#, columns::row(columns, object, now)).into()
            }
        }
    }
}
