//! A server that takes writes. What each write comes to is checked by the tables of `tests/api`.

use serde_json::{Value, json};

use crate::served::Served;
use crate::support::{json_lines, kreplay};
use crate::{CONFIG_MAPS, DEPLOYMENTS, PODS, ROLLOUT, deployment, from_version, names, text, told};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

fn create(server: &Served, name: &str, labels: Value) -> Value {
    server.demand("POST", CONFIG_MAPS, &json!({"metadata": {"name": name, "labels": labels}}))
}

fn running(server: &Served, pods: &str) -> usize {
    server.items(&format!("{pods}?fieldSelector=status.phase=Running")).len()
}

#[test]
fn a_fork_goes_on_from_its_moment() {
    let server = Served::start(&[ROLLOUT, "--writable", "--speed", "20"]);
    let pods = "/api/v1/namespaces/shop/pods";
    let recorded = server.items(pods);
    server.demand("DELETE", &format!("{pods}/{}", names(&recorded)[0]), &Value::Null);
    server.eventually("a pod in its place", || {
        let now = server.items(pods);
        (!names(&now).contains(&names(&recorded)[0]) && running(&server, pods) == recorded.len()).then_some(())
    });
}

#[test]
fn what_is_left_out_does_nothing() {
    let server = Served::start(&["--writable", "--without", "scheduler", "--speed", "20"]);
    server.demand("POST", DEPLOYMENTS, &deployment("web", 2));
    let waiting = server.items(&format!("{PODS}?fieldSelector=spec.nodeName="));
    assert_eq!(waiting.len(), 2);
    server.demand("POST", &format!("{PODS}/{}/binding", names(&waiting)[0]), &json!({"target": {"name": "node-2"}}));
    server.eventually("the bound pod to run", || (running(&server, PODS) == 1).then_some(()));

    let server = Served::start(&["--writable", "--only", "deployment"]);
    server.demand("POST", DEPLOYMENTS, &deployment("web", 2));
    assert_eq!((server.items("/apis/apps/v1/replicasets").len(), server.items(PODS).len()), (1, 0));
}

#[test]
fn a_definition_serves_its_kind_while_it_lasts() {
    let server = Served::start(&["--writable"]);
    let column =
        json!({"name": "Ready", "type": "string", "jsonPath": r#".status.conditions[?(@.type=="Ready")].status"#});
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"size": {"type": "integer"}}});
    let version = |name, storage| json!({"name": name, "served": true, "storage": storage, "schema": {"openAPIV3Schema": schema}, "additionalPrinterColumns": [column], "selectableFields": [{"jsonPath": ".size"}]});
    let spec = json!({"group": "example.com", "scope": "Cluster", "names": {"kind": "Mouse", "plural": "mice"}, "versions": [version("v1beta1", false), version("v1", true)]});
    let mice = "/apis/example.com/v1/mice";
    assert_eq!(server.refusal("GET", mice).0, 404);

    server.demand("POST", DEFINITIONS, &json!({"metadata": {"name": "mice.example.com"}, "spec": spec}));
    assert_eq!(server.get("/apis/example.com")["preferredVersion"]["version"], "v1");
    server.demand("POST", mice, &json!({"metadata": {"name": "jerry"}, "size": 2, "status": {"conditions": [{"type": "Fed"}, {"type": "Ready", "status": "True"}]}}));
    assert_eq!(server.get("/apis/example.com/v1beta1/mice/jerry")["apiVersion"], "example.com/v1beta1");
    assert_eq!([1, 2].map(|size| server.items(&format!("{mice}?fieldSelector=size={size}")).len()), [0, 1]);
    let table = server.send(http::Request::get(mice).header("accept", "application/json;as=Table"), "").into_body();
    assert_eq!(table["rows"][0]["cells"], json!(["jerry", "True"]));

    let watch = server.watch(mice, "");
    server.demand("DELETE", &format!("{DEFINITIONS}/mice.example.com"), &Value::Null);
    assert_eq!(watch.take(2).map(told).collect::<Vec<_>>(), ["ADDED jerry", "DELETED jerry"]);
    assert_eq!(server.refusal("GET", mice).0, 404);
}

#[test]
fn a_watch_follows_its_selector_and_resumes_exactly() {
    let server = Served::start(&["--writable"]);
    create(&server, "a", json!({"tier": "front"}));
    let mut watch =
        server.watch(CONFIG_MAPS, "labelSelector=tier=front&sendInitialEvents=true&allowWatchBookmarks=true");
    assert_eq!(told(watch.next().unwrap()), "ADDED a");
    assert_eq!(watch.next().unwrap()["object"]["metadata"]["annotations"]["k8s.io/initial-events-end"], "true");

    create(&server, "b", json!({}));
    for (name, tier) in [("b", "front"), ("a", "back")] {
        server.demand("PATCH", &format!("{CONFIG_MAPS}/{name}"), &json!({"metadata": {"labels": {"tier": tier}}}));
    }
    server.demand("DELETE", &format!("{CONFIG_MAPS}/b"), &Value::Null);
    let last = create(&server, "c", json!({"tier": "front"}));
    let events: Vec<Value> = watch.take(4).collect();
    assert_eq!(events.iter().cloned().map(told).collect::<Vec<_>>(), ["ADDED b", "DELETED a", "DELETED b", "ADDED c"]);
    for pair in events.windows(2) {
        let mut resumed =
            server.watch(CONFIG_MAPS, &format!("labelSelector=tier=front&{}", from_version(&pair[0]["object"])));
        assert_eq!(resumed.next().as_ref(), Some(&pair[1]));
    }

    let ending: Vec<Value> = server
        .watch(CONFIG_MAPS, &format!("timeoutSeconds=1&allowWatchBookmarks=true&{}", from_version(&last)))
        .collect();
    assert_eq!((ending.len(), from_version(&ending[0]["object"])), (1, from_version(&last)));
}

#[test]
fn the_pages_of_a_list_are_of_one_moment() {
    let server = Served::start(&["--writable"]);
    for name in ["a", "b", "c", "e"] {
        create(&server, name, json!({}));
    }
    let before = server.items(CONFIG_MAPS);
    let first = server.get(&format!("{CONFIG_MAPS}?limit=1"));
    server.demand("DELETE", &format!("{CONFIG_MAPS}/b"), &Value::Null);
    server.demand("PATCH", &format!("{CONFIG_MAPS}/c"), &json!({"data": {"x": "y"}}));
    create(&server, "d", json!({}));
    assert_eq!(
        server.items(&format!("{CONFIG_MAPS}?continue={}", first["metadata"]["continue"].as_str().unwrap())),
        before[1..]
    );
}

#[test]
fn a_dry_run_changes_nothing_and_a_collection_can_be_deleted() {
    let server = Served::start(&["--writable"]);
    for (name, tier) in [("a", "front"), ("b", "back"), ("c", "front")] {
        create(&server, name, json!({"tier": tier}));
    }
    server.demand("POST", &format!("{CONFIG_MAPS}?dryRun=All"), &json!({"metadata": {"name": "d"}}));
    server.demand("DELETE", &format!("{CONFIG_MAPS}/b"), &json!({"dryRun": ["All"]}));
    server.demand("DELETE", &format!("{CONFIG_MAPS}?labelSelector=tier=front"), &Value::Null);
    assert_eq!(names(&server.items(CONFIG_MAPS)), ["b", "kube-root-ca.crt"]);
}

#[test]
fn a_body_that_cannot_be_read_is_refused_with_the_reason() {
    let server = Served::start(&["--writable"]);
    let send = |method: &str, path: &str, media: &str, body: &str| {
        let request =
            http::Request::builder().method(method).uri(path).header("content-type", format!("application/{media}"));
        let response = server.send(request, body);
        (response.status().as_u16(), response.into_body().to_string())
    };
    let (code, status) = send("POST", CONFIG_MAPS, "cbor", "a");
    assert!(code == 415 && status.contains("JSON, YAML and protobuf"), "{status}");

    let one = format!("{CONFIG_MAPS}/a?fieldManager=ann");
    assert_eq!(send("PATCH", &one, "apply-patch+yaml", "apiVersion: v1\nkind: ConfigMap\ndata: {a: b}").0, 201);
    let (code, status) = send("PATCH", &one.replace("ann", "bob"), "apply-patch+yaml", "data: {a: c}");
    assert!(code == 409 && status.contains("FieldManagerConflict"), "{status}");
    let deep = "[".repeat(10_000);
    for (method, path, media, body, code) in [
        ("POST", CONFIG_MAPS, "json", "{", 400),
        ("POST", CONFIG_MAPS, "json", "[]", 400),
        ("POST", CONFIG_MAPS, "json", &deep, 400),
        ("POST", CONFIG_MAPS, "yaml", &deep, 400),
        ("POST", CONFIG_MAPS, "json", "{}", 422),
        ("POST", CONFIG_MAPS, "json", r#"{"metadata": {"name": "b", "labels": 7}}"#, 400),
        ("POST", CONFIG_MAPS, "json", r#"{"apiVersion": "v2", "metadata": {"name": "b"}}"#, 400),
        ("POST", "/api/v1/configmaps", "json", "{}", 405),
        ("PUT", CONFIG_MAPS, "json", "{}", 405),
        ("PATCH", &one, "json", "{}", 415),
        ("PATCH", &format!("{CONFIG_MAPS}/a"), "apply-patch+yaml", "{}", 422),
        ("DELETE", &one, "json", r#"{"propagationPolicy": "Sideways"}"#, 422),
    ] {
        assert_eq!(send(method, path, media, body).0, code, "{method} {path} {body:.50}");
    }
}

#[test]
fn the_saved_run_replays_exactly_and_counts_requests() {
    let folder = tempfile::TempDir::new().unwrap();
    let saved = folder.path().join("run.jsonl");
    let mut server = Served::start(&[ROLLOUT, "--writable", "--speed", "20", "--trace-out", text(&saved)]);
    server.demand("POST", DEPLOYMENTS, &deployment("web", 2));
    assert_eq!(server.call("POST", DEPLOYMENTS, "json", &deployment("web", 2)).0, 409);
    server.demand(
        "POST",
        "/api/v1/namespaces/default/secrets",
        &json!({"metadata": {"name": "s"}, "data": {"a": "c2VzYW1l"}}),
    );
    server.eventually("pods to run", || (running(&server, PODS) == 2).then_some(()));
    server.seek(&["--speed", "0"]).ok();
    let served = [server.items("/apis/apps/v1/deployments"), server.items("/api/v1/pods")].concat();
    let said = server.stop();

    let replay = ["replay", text(&saved), "--kind", "deploy,pods", "-o", "json", "--show-managed-fields"];
    assert_eq!(serde_json::from_str::<Value>(&kreplay(&replay, "").ok()).unwrap()["items"], json!(served));
    let history = kreplay(&["history", "deploy/web", "-n", "default", text(&saved)], "").ok();
    assert!(history.contains("by tester"), "{history}");

    let written = std::fs::read_to_string(&saved).unwrap();
    let creates =
        json!({"client": "tester", "verb": "create", "resource": "deployments.apps", "count": 2, "refused": 1});
    assert!(json_lines(&written).last().unwrap()["object"]["requests"].as_array().unwrap().contains(&creates));
    assert!(
        said.lines().any(|line| line.split_whitespace().eq(["tester", "create", "deployments.apps", "2", "1"])),
        "{said}"
    );
    assert!(!written.contains("c2VzYW1l"));
}
