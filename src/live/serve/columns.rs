//! The columns of a `Table`: the kind's own, or those that its definition asks for.

use jsonpath_rust::JsonPath;
use serde_json::{Value, json};

use super::events;
use crate::kinds::{self, NAME, age};
use crate::object::schema::ApiResource;
use crate::object::tree::Tree;
use crate::object::{Cluster, Object, Time};

pub(super) struct Column {
    heading: String,
    /// Above zero, only `-o wide` shows it.
    priority: i64,
    /// The entry of `additionalPrinterColumns`, if that is where it is from.
    defined: Value,
}

impl Column {
    pub fn definition(&self) -> Value {
        let format = if self.heading == NAME { "name" } else { self.defined.text("/format") };
        let r#type = self.defined["type"].as_str().unwrap_or("string");
        // kubectl writes every heading in capitals, but other clients look for `Name` and `Age`.
        let name = self.defined["name"]
            .as_str()
            .map_or_else(|| self.heading[..1].to_owned() + &self.heading[1..].to_lowercase(), Into::into);
        json!({"name": name, "type": r#type, "format": format, "description": "", "priority": self.priority})
    }

    fn defined_cell(&self, tree: &Value, now: Time) -> Value {
        let found = tree.query(&format!("${}", self.defined.text("/jsonPath"))).unwrap_or_default();
        match (found.first().copied().unwrap_or(&Value::Null), self.defined.text("/type")) {
            (Value::String(time), "date") => age(time.parse().ok(), now).into(),
            (value @ (Value::Array(_) | Value::Object(_)), _) => value.to_string().into(),
            (value, _) => value.clone(),
        }
    }
}

pub(super) fn of(resource: &ApiResource) -> Vec<Column> {
    let plain = |heading: &str, priority| Column { heading: heading.into(), priority, defined: Value::Null };
    let defined = resource.defined.items("/additionalPrinterColumns");
    let api_version = if resource.kind == events::NEWER { "v1" } else { resource.api_version };
    let blank = json!({"apiVersion": api_version, "kind": resource.kind.name(), "metadata": {"name": "blank"}});
    match Object::from_tree(Cluster::default(), &blank) {
        Ok(blank) if defined.is_empty() => {
            kinds::row(&blank, Time::EPOCH, true).iter().map(|cell| plain(cell.heading, cell.is_wide.into())).collect()
        }
        _ => {
            let column =
                |entry: &Value| Column { defined: entry.clone(), ..plain("", entry["priority"].as_i64().unwrap_or(0)) };
            [plain(NAME, 0)].into_iter().chain(defined.iter().map(column)).collect()
        }
    }
}

pub(super) fn row(columns: &[Column], object: &Object, now: Time) -> Value {
    let (tree, known) = (object.tree(), kinds::row(object, now, true));
    let cell = |column: &Column| match column.defined {
        Value::Null => known.iter().find(|cell| cell.heading == column.heading).map_or("", |cell| &cell.text).into(),
        _ => column.defined_cell(&tree, now),
    };
    columns.iter().map(cell).collect()
}
