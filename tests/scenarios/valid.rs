//! Everything that the reconcilers and the world write is valid by the real server's OpenAPI, as strict clients demand.
//!
//! This reads the table of types for itself, so that it does not share the API layer's mistakes.

use std::collections::BTreeMap;
use std::fs::read_to_string;

use kreplay::{Event, Fact, Object, Origin, Time};
use serde_json::{Value, json};

pub struct OpenApi {
    resources: Vec<Value>,
    types: Value,
}

impl OpenApi {
    pub fn read() -> Self {
        let read = |file| read_to_string(format!("schema/kubernetes/{file}.json")).unwrap();
        Self {
            resources: serde_json::from_str(&read("resources")).unwrap(),
            types: serde_json::from_str(&read("types")).unwrap(),
        }
    }

    /// The faults that reconcilers brought into objects, each with an example. What a user wrote is not theirs.
    pub fn faults_written(&self, events: &[Event]) -> BTreeMap<String, String> {
        let (mut found, mut inherited) = (BTreeMap::new(), BTreeMap::new());
        for event in events {
            let (Fact::Added(object) | Fact::Modified(object)) = &event.fact else { continue };
            let faults = self.faults(object);
            let before = inherited.insert(object.key().clone(), faults.clone()).unwrap_or_default();
            if let Origin::Derived(writer) = event.origin {
                let new = faults.into_iter().filter(|fault| !before.contains(fault));
                found.extend(new.map(|fault| (format!("{writer}: {fault}"), object.key().to_string())));
            }
        }
        found
    }

    fn faults(&self, object: &Object) -> Vec<String> {
        let (tree, mut faults) = (object.tree(), Vec::new());
        let is_its = |resource: &&Value| ["apiVersion", "kind"].iter().all(|field| resource[field] == tree[field]);
        match self.resources.iter().find(is_its) {
            Some(resource) => self.check(&resource["schema"], &tree, object.kind().name(), &mut faults),
            None => {
                let metadata = json!({"$ref": "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"});
                self.check(&metadata, &tree["metadata"], "metadata", &mut faults);
            }
        }
        faults
    }

    fn check(&self, schema: &Value, value: &Value, path: &str, faults: &mut Vec<String>) {
        let schema = schema["$ref"].as_str().map_or(schema, |name| &self.types[name]);
        let has_type = |schema: &Value| match schema["type"].as_str() {
            Some("string") if schema["format"] == "date-time" => {
                value.as_str().is_some_and(|it| it.parse::<Time>().is_ok())
            }
            Some("string") => value.is_string(),
            Some("integer") => {
                value.as_i64().is_some_and(|it| schema["format"] == "int64" || i32::try_from(it).is_ok())
            }
            Some("number") => value.is_number(),
            Some("boolean") => value.is_boolean(),
            Some("array") => value.is_array(),
            Some(_) => value.is_object(),
            None => true,
        };
        let is_allowed = schema["oneOf"].as_array().map_or(has_type(schema), |types| types.iter().any(has_type))
            && schema["enum"].as_array().is_none_or(|choices| choices.contains(value));
        if !is_allowed {
            return faults.push(format!("{path} cannot be {value}"));
        }
        for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            // Go writes a required list that is empty as null.
            let is_empty_list = value.get(name).is_some() && schema["properties"][name]["type"] == "array";
            faults.extend((value[name].is_null() && !is_empty_list).then(|| format!("{path}.{name} is missing")));
        }
        for item in value.as_array().into_iter().flatten() {
            self.check(&schema["items"], item, &format!("{path}[]"), faults);
        }
        for (name, field) in value.as_object().into_iter().flatten().filter(|(_, field)| !field.is_null()) {
            match schema["properties"].get(name).or(schema.get("additionalProperties")) {
                Some(inner) => self.check(inner, field, &format!("{path}.{name}"), faults),
                None => faults.extend(schema.get("properties").map(|_| format!("{path}.{name} is unknown"))),
            }
        }
    }
}

#[test]
fn each_sort_of_fault_is_seen() {
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": "b"},
        "spec": {"containers": [{"image": 1}], "restartPolicy": "Often", "mood": "good"},
    });
    let faults = OpenApi::read().faults(&Object::from_tree(Default::default(), &pod).unwrap());
    let expected = [
        "Pod.spec.containers[].name is missing",
        "Pod.spec.containers[].image cannot be 1",
        "Pod.spec.mood is unknown",
        r#"Pod.spec.restartPolicy cannot be "Often""#,
    ];
    assert_eq!(faults, expected);
}
