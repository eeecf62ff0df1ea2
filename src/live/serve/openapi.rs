//! The OpenAPI v3 document of one version of a group. It is made when a client asks for it.
//!
//! kubectl parses the whole document again for each object that it updates. So of the operations there is only `patch`,
//! which is where clients look for a resource's kind, its sorts of patch, and whether the server validates fields.

use serde_json::{Map, Value, json};

use super::catalog::{Catalog, root, version};
use crate::object::schema::{ApiResource, Schema};
use crate::object::tree::Tree;

const KIND: &str = "x-kubernetes-group-version-kind";

pub(super) fn document(catalog: &Catalog, resources: &[&ApiResource]) -> Value {
    let (mut paths, mut schemas) = (Map::new(), Map::new());
    for resource in resources {
        let kind = json!({"group": resource.kind.group(), "version": version(resource), "kind": resource.kind.name()});
        let name = match resource.schema.referent() {
            Some(name) => add_built_in(name, &mut schemas),
            None => add_custom(catalog, resource, &mut schemas),
        };
        schemas[&name][KIND] = json!([kind]);
        let scope = if resource.namespaced { "/namespaces/{namespace}" } else { "" };
        let path = format!("/{}{scope}/{}/{{name}}", root(resource), resource.plural);
        paths.insert(path, path_item(resource, &kind, &name));
    }
    json!({
        "openapi": "3.0.0",
        "info": {"title": "kreplay", "version": env!("CARGO_PKG_VERSION")},
        "paths": paths,
        "components": {"schemas": schemas},
    })
}

fn path_item(resource: &ApiResource, kind: &Value, type_name: &str) -> Value {
    let parameter =
        |name, place| json!({"name": name, "in": place, "required": place == "path", "schema": {"type": "string"}});
    let in_path = ["name"].into_iter().chain(resource.namespaced.then_some("namespace"));
    let sorts = ["apply-patch+yaml", "json-patch+json", "merge-patch+json"].into_iter();
    let sorts = sorts.chain((!resource.kind.is_custom()).then_some("strategic-merge-patch+json"));
    let content: Map<_, _> = sorts.map(|sort| (format!("application/{sort}"), json!({}))).collect();
    let in_query = ["dryRun", "fieldManager", "fieldValidation"].map(|name| parameter(name, "query"));
    json!({
        "parameters": in_path.map(|name| parameter(name, "path")).collect::<Value>(),
        "patch": {
            "x-kubernetes-action": "patch",
            KIND: kind,
            "parameters": in_query,
            "requestBody": {"content": content},
            "responses": {"200": {"description": "OK", "content": {"application/json": {"schema": link(type_name)}}}},
        },
    })
}

fn link(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

/// Adds a type of the table, and all that it refers to. Returns its name.
fn add_built_in(name: &str, schemas: &mut Map<String, Value>) -> String {
    if !schemas.contains_key(name) {
        // A type may refer to itself.
        schemas.insert(name.into(), Value::Null);
        let mut schema = Schema::entry_in_table(name).unwrap_or_else(|| json!({}));
        link_references(&mut schema, schemas);
        schemas[name] = schema;
    }
    name.into()
}

/// The table has `$ref` beside other keywords, which OpenAPI would ignore there.
fn link_references(schema: &mut Value, schemas: &mut Map<String, Value>) {
    if let Value::String(name) = schema.remove("/$ref") {
        schema["allOf"] = json!([link(&add_built_in(&name, schemas))]);
    }
    for (keyword, inner) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(fields)) => {
                fields.values_mut().for_each(|field| link_references(field, schemas))
            }
            ("items" | "additionalProperties", inner) => link_references(inner, schemas),
            _ => {}
        }
    }
}

/// Adds the schema that a kind's definition gives it, or else one that allows anything. Returns its name.
fn add_custom(catalog: &Catalog, resource: &ApiResource, schemas: &mut Map<String, Value>) -> String {
    let defined = || {
        let name = resource.kind.qualify(&resource.plural);
        let mut definition = catalog.definitions.iter().find(|definition| definition.name() == name)?.tree();
        let entry = definition.items_mut("/spec/versions").iter_mut().find(|it| it["name"] == version(resource))?;
        Some(entry.remove("/schema/openAPIV3Schema")).filter(Value::is_object)
    };
    let mut schema =
        defined().unwrap_or_else(|| json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}));
    schema.set_default("/properties/apiVersion", json!({"type": "string"}));
    schema.set_default("/properties/kind", json!({"type": "string"}));
    let metadata = Schema::any_object().field("metadata").referent();
    schema.set("/properties/metadata", metadata.map(|name| json!({"allOf": [link(&add_built_in(name, schemas))]})));

    let parts = resource.kind.group().rsplit('.').chain([version(resource), resource.kind.name()]);
    let name = parts.collect::<Vec<_>>().join(".");
    schemas.insert(name.clone(), schema);
    name
}
