//! What the table cannot show of admission: its warnings, and what it makes of a trace's gaps.

use kreplay::{Registry, Replay, Simulation, Trace};
use serde_json::{Value, json};

fn pod(name: &str, spec: Value) -> Value {
    let mut pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "default"}, "spec": spec});
    pod["spec"]["containers"] = json!([{"name": "app", "image": "example.com/app:1"}]);
    pod
}

fn webhook() -> Value {
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
    let webhook = json!({
        "name": "inject.example.com", "rules": [rule], "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": "mesh", "name": "injector"}},
    });
    json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": "mesh"}, "webhooks": [webhook]})
}

/// What the server warns of when `manifest` is applied.
fn warnings(cluster: &mut Simulation, manifest: &Value) -> Vec<String> {
    let earlier = cluster.warnings().len();
    cluster.apply(manifest).unwrap();
    cluster.warnings()[earlier..]
        .iter()
        .map(|it| it.to_string().splitn(3, ": ").last().unwrap().trim().into())
        .collect()
}

#[test]
fn pod_security_warns_as_the_real_server_does() {
    let mut cluster = Simulation::new(&Registry::default()).unwrap();
    let labelled = |mode: &str| {
        let labels = json!({format!("pod-security.kubernetes.io/{mode}"): "baseline"});
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default", "labels": labels}})
    };
    cluster.apply(&labelled("warn")).unwrap();
    assert_eq!(warnings(&mut cluster, &pod("plain", json!({}))), [""; 0]);
    for name in ["a", "b"] {
        let expected = r#"would violate PodSecurity "baseline:latest": host namespaces (hostIPC=true)"#;
        assert_eq!(warnings(&mut cluster, &pod(name, json!({"hostIPC": true}))), [expected]);
    }
    let heading = r#"existing pods in namespace "default" violate the new PodSecurity enforce level "baseline:latest""#;
    assert_eq!(warnings(&mut cluster, &labelled("enforce")), [heading, "a (and 1 other pod): host namespaces"]);
}

#[test]
fn a_scenario_is_told_once_that_a_webhook_is_not_called() {
    let mut cluster = Simulation::new(&Registry::default()).unwrap();
    let said = [webhook(), pod("web", json!({}))].map(|manifest| warnings(&mut cluster, &manifest));
    assert!(said[0][0].contains(r#"does not call admission webhook "inject.example.com""#), "{said:?}");
    assert_eq!((said[0].len(), said[1].len()), (1, 0));
}

#[test]
fn a_fork_refuses_nothing_for_what_its_trace_names_and_lacks() {
    let needs = json!({"serviceAccountName": "robot", "priorityClassName": "high", "priority": 7});
    let folder = tempfile::tempdir().unwrap();
    let event = |object| json!({"time": "2026-01-01T00:00:00Z", "type": "ADDED", "object": object}).to_string() + "\n";
    std::fs::write(folder.path().join("watch.jsonl"), [pod("recorded", needs.clone()), webhook()].map(event).concat())
        .unwrap();
    let trace = Trace::open(folder.path().join("watch.jsonl")).unwrap();
    let past = Replay::new(&trace, &Registry::default()).run().unwrap();

    let mut cluster = Simulation::fork(&Registry::built_in(), &past.engine).unwrap();
    assert!(cluster.warnings()[0].to_string().contains("does not call admission webhook"));
    cluster.apply(&pod("twin", needs)).unwrap();
    let refusal = cluster.apply(&pod("other", json!({"serviceAccountName": "nobody"}))).unwrap_err();
    assert!(refusal.to_string().contains(r#"serviceaccount "nobody" not found"#), "{refusal}");
}

#[test]
#[cfg(feature = "live")]
fn a_client_is_told_of_the_webhook_that_its_write_would_have_reached() {
    let server = crate::served::Served::start(&["--writable", "--only", "none"]);
    server.demand("POST", "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", &webhook());
    let is_warned = |resource: &str, body: Value| {
        let request = http::Request::post(format!("/api/v1/namespaces/default/{resource}"));
        server
            .send(request, body.to_string())
            .headers()
            .get("warning")
            .is_some_and(|it| it.to_str().unwrap().contains("inject.example.com"))
    };
    assert!(is_warned("pods", pod("web", json!({}))));
    assert!(!is_warned("configmaps", json!({"metadata": {"name": "settings"}})));
}
