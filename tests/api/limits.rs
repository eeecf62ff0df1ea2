//! What only a served cluster shows of validation: the text of bodies and of refusals, and its limits under a memory cap.

use serde_json::{Value, json};

use crate::served::Served;
use crate::support::under_a_memory_cap;

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

fn capped() -> Served {
    Served::start_with(under_a_memory_cap(), &["--writable", "--only", "none"])
}

#[test]
fn a_duplicate_field_is_a_warning_or_a_refusal() {
    let server = capped();
    let send = |validation: &str| {
        let request = http::Request::post(format!("{CONFIG_MAPS}?fieldValidation={validation}"));
        server.send(request, r#"{"metadata": {"generateName": "a-"}, "data": {"b": "1", "b": "2"}}"#)
    };
    assert_eq!(send("Warn").headers()["warning"], r#"299 - "duplicate field \"data.b\"""#);
    assert_eq!(
        (send("Ignore").body()["data"]["b"].as_str(), send("Ignore").headers().get("warning")),
        (Some("2"), None)
    );
    assert!(
        send("Strict").body()["message"]
            .as_str()
            .unwrap()
            .ends_with(r#"strict decoding error: duplicate field "data.b""#)
    );
    assert_eq!(send("Lenient").status(), 422);
}

#[test]
fn a_refusal_names_its_fields_for_kubectl() {
    let body = json!({"metadata": {"name": "a"}, "data": {"b": "x".repeat(1 << 20), "c": "x"}});
    let (_, status) = capped().call("POST", CONFIG_MAPS, "json", &body);
    let cause = json!({"field": "[]", "reason": "FieldValueTooLong", "message": "Too long: may not be more than 1048576 bytes"});
    assert_eq!(status["details"], json!({"name": "a", "group": "", "kind": "ConfigMap", "causes": [cause]}));
}

/// Defines a kind whose one field has `schema`, and creates an object with `value` there. Returns the first refusal.
fn refusal(server: &Served, kind: &str, schema: Value, value: Value) -> String {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"a": schema}}});
    let (plural, versions) =
        (kind.to_lowercase(), json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]));
    let definition = json!({
        "metadata": {"name": format!("{plural}.example.com")},
        "spec": {"group": "example.com", "scope": "Cluster", "names": {"kind": kind, "plural": plural}, "versions": versions},
    });
    let writes = [
        ("/apis/apiextensions.k8s.io/v1/customresourcedefinitions".into(), definition),
        (format!("/apis/example.com/v1/{plural}"), json!({"kind": kind, "metadata": {"name": "a"}, "a": value})),
    ];
    let mut replies = writes.iter().map(|(path, body): &(String, _)| server.call("POST", path, "json", body));
    replies.find(|(code, _)| *code >= 400).map_or("accepted".into(), |(_, status)| status["message"].to_string())
}

#[test]
fn a_small_definition_cannot_ask_for_endless_work() {
    let server = capped();
    let list_of = |items: Value| json!({"type": "array", "items": items});
    let ruled = |mut schema: Value, rule: &str| {
        schema["x-kubernetes-validations"] = json!([{"rule": rule}]);
        schema
    };
    let multiplying = (0..12).fold(json!({"type": "string", "default": "a"}), |inner, _| {
        json!({"type": "array", "default": vec![json!({}); 10], "items": {"type": "object", "properties": {"a": inner}}})
    });
    let numbers = || json!((0..3000).collect::<Vec<_>>());
    let (integer, text) = (json!({"type": "integer"}), json!({"type": "string"}));
    let alternatives = json!({"type": "integer", "allOf": vec![json!({"minimum": 0}); 3000]});
    let patterns = json!((0..3000).map(|number| format!("a{number}")).collect::<Vec<_>>());
    let cases = [
        ("Defaults", multiplying, json!([{}]), "the limit"),
        ("Alternatives", list_of(alternatives), numbers(), "cost limit"),
        ("Loops", ruled(list_of(integer.clone()), "self.all(a, self.all(b, a + b >= 0))"), numbers(), "cost budget"),
        ("Items", list_of(ruled(integer.clone(), "lists.range(100000).size() > 0")), numbers(), "cost budget"),
        ("Patterns", ruled(list_of(text), "self.all(a, a.matches(a))"), patterns, "cost budget"),
        ("Repeats", json!({"type": "string", "pattern": "((a{1000}){1000}){1000}"}), json!("a"), "size limit"),
        ("Sums", ruled(integer, &format!("self{} > 0", "+1".repeat(4900))), json!(1), "compilation failed"),
        ("Longest", json!({"type": "string", "pattern": "^.{1,1000}$"}), json!("a"), "accepted"),
    ];
    for (kind, schema, value, expected) in cases {
        let said = refusal(&server, kind, schema, value);
        assert!(said.contains(expected), "{kind}: {said:.500}");
    }
}
