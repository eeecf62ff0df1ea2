//! What generated clients and tools ask of a server, and the real ones among them.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::served::Served;
use crate::support::cluster::RealCluster;
use crate::{CONFIG_MAPS, DEPLOYMENTS, PODS, deployment, installed_by, output_of, real, text};

const JOBS: &str = "tests/serve/everyday/jobs.txt";

const WORKLOADS: &str = "/openapi/v3/apis/apps/v1";

fn references(tree: &Value) -> Vec<&str> {
    match tree {
        Value::Object(fields) => {
            tree["$ref"].as_str().into_iter().chain(fields.values().flat_map(references)).collect()
        }
        Value::Array(items) => items.iter().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn openapi_has_every_served_kind_and_all_that_it_refers_to() {
    let server = Served::start(&["--writable"]);
    let definition: Value = serde_saphyr::from_str(include_str!("everyday/definition.yaml")).unwrap();
    server.demand("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition);
    for (root, entry) in server.get("/openapi/v3")["paths"].as_object().unwrap() {
        let document = server.get(entry["serverRelativeURL"].as_str().unwrap());
        let resolves = |reference: &&str| document.pointer(&reference[1..]).is_some_and(Value::is_object);
        assert_eq!(references(&document).into_iter().find(|reference| !resolves(reference)), None);
        let schemas = document["components"]["schemas"].as_object().unwrap();
        for resource in server.get(&format!("/{root}"))["resources"].as_array().unwrap() {
            let is_its = |schema: &Value| schema["x-kubernetes-group-version-kind"][0]["kind"] == resource["kind"];
            assert!(resource["singularName"] == "" || schemas.values().any(is_its), "{resource}");
        }
    }
    let pod = &server.get(WORKLOADS)["components"]["schemas"]["io.k8s.api.core.v1.PodSpec"];
    assert_eq!(pod["properties"]["containers"]["x-kubernetes-patch-merge-key"], "name");
    let queue = &server.get("/openapi/v3/apis/example.com/v1")["components"]["schemas"]["com.example.v1.Queue"];
    assert_eq!(queue["properties"]["spec"]["description"], "What is asked of the queue.");
}

#[test]
fn a_deletion_is_answered_with_a_status_unless_the_object_stays_or_its_kind_returns_it() {
    let server = Served::start(&["--writable"]);
    let cases = [
        (CONFIG_MAPS, json!({"name": "plain"}), "Status"),
        (CONFIG_MAPS, json!({"name": "held", "finalizers": ["example.com/hold"]}), "ConfigMap"),
        ("/api/v1/namespaces/default/serviceaccounts", json!({"name": "robot"}), "ServiceAccount"),
    ];
    for (path, metadata, kind) in cases {
        server.demand("POST", path, &json!({"metadata": metadata}));
        let path = format!("{path}/{}", metadata["name"].as_str().unwrap());
        assert_eq!(server.demand("DELETE", &path, &Value::Null)["kind"], kind);
    }
}

#[test]
fn a_dry_run_takes_no_new_version() {
    let (server, map) = (Served::start(&["--writable"]), json!({"metadata": {"name": "a"}}));
    let version = |object: Value| object["metadata"]["resourceVersion"].clone();
    assert_eq!(version(server.demand("POST", &format!("{CONFIG_MAPS}?dryRun=All"), &map)), Value::Null);
    let created = server.demand("POST", CONFIG_MAPS, &map);
    let patched = server.demand("PATCH", &format!("{CONFIG_MAPS}/a?dryRun=All"), &json!({"data": {"a": "b"}}));
    assert_eq!(version(patched), version(created));
}

#[test]
fn a_pod_can_be_bound_through_its_namespace() {
    let server = Served::start(&["--writable", "--without", "scheduler"]);
    server.demand("POST", DEPLOYMENTS, &deployment("web", 1));
    let binding =
        json!({"metadata": {"name": server.items(PODS)[0]["metadata"]["name"]}, "target": {"name": "node-3"}});
    server.demand("POST", "/api/v1/namespaces/default/bindings", &binding);
    assert_eq!(server.items(PODS)[0]["spec"]["nodeName"], "node-3");
}

#[test]
fn whoever_defines_a_conversion_webhook_is_told_that_it_is_not_called() {
    let server = Served::start(&["--writable"]);
    let mut definition: Value = serde_saphyr::from_str(include_str!("everyday/definition.yaml")).unwrap();
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "default", "name": "converter"}}});
    definition["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
    let request = http::Request::post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
    let response = server.send(request, definition.to_string());
    assert_eq!(response.status(), 201);
    assert!(response.headers()["warning"].to_str().unwrap().contains("calls no conversion webhook"));
}

#[test]
fn whoever_asks_for_metrics_is_told_that_there_are_none() {
    let server = Served::start(&["--writable"]);
    for path in ["/metrics", "/apis/metrics.k8s.io/v1beta1/nodes", "/apis/custom.metrics.k8s.io/v1beta2"] {
        let (code, message) = server.refusal("GET", path);
        assert!(code == 404 && message.starts_with("metrics are not served"), "{path}: {message}");
    }
}

/// The transcript, with what its commands answer on the cluster of `kubeconfig`.
fn everyday_jobs(kubeconfig: &Path, path: &str) -> String {
    let mut command = Command::new("python3");
    output_of(command.args(["-B", "cluster/transcript.py", JOBS]).env("PATH", path).env("KUBECONFIG", kubeconfig))
}

#[test]
#[ignore = "needs helm and the real control plane"]
#[allow(clippy::disallowed_methods, reason = "the two clusters are used side by side")]
fn everyday_jobs_answer_the_same_here_and_on_a_real_cluster() {
    let [clients, programs] = ["cluster/install-clients", "cluster/install"].map(installed_by);
    let path = format!("{}:{}:{}", text(&clients), text(&programs), std::env::var("PATH").unwrap());
    let answers = std::thread::scope(|scope| {
        let real = scope.spawn(|| everyday_jobs(&RealCluster::start().kubeconfig(), &path));
        let ours = everyday_jobs(&Served::start(&["--writable", "--speed", "5"]).kubeconfig(), &path);
        [("the real cluster", real.join().unwrap()), ("kreplay", ours)]
    });
    let expected = std::fs::read_to_string(JOBS).unwrap();
    for (server, answers) in answers {
        let difference = diffy::create_patch(&expected, &answers).to_string();
        assert!(answers == expected, "{server} answers otherwise:\n{difference}");
    }
}

#[test]
#[ignore = "needs the Python client and kubectl"]
fn the_python_client_lists_and_watches_every_simulated_kind() {
    let server = Served::start(&["--writable", "--speed", "0"]);
    let manifests = ["apply", "-f", "tests/serve/kinds.yaml", "-f", "tests/serve/everyday/definition.yaml"];
    output_of(real("kubectl").args(manifests).env("KUBECONFIG", server.kubeconfig()).env("HOME", server.folder.path()));
    let python = installed_by("cluster/install-clients").join("python3");
    let expected = "ConfigMap ControllerRevision CronJob CustomResourceDefinition DaemonSet Deployment EndpointSlice \
        Endpoints Event Job Lease Namespace Node PersistentVolume PersistentVolumeClaim Pod PodDisruptionBudget \
        ReplicaSet ReplicationController ResourceQuota Secret Service ServiceAccount StatefulSet StorageClass";
    // Pods are first pending, and then running or done.
    for time in ["0s", "1m"] {
        server.seek(&[time]).ok();
        let mut command = Command::new(&python);
        let seen =
            output_of(command.args(["-B", "tests/serve/python_client.py"]).env("KUBECONFIG", server.kubeconfig()));
        assert_eq!(expected.split(' ').find(|kind| !seen.lines().any(|line| line == *kind)), None);
    }
}

#[test]
fn a_scenario_against_this_server_waits_for_nothing() {
    let server = Served::start(&["--writable", "--speed", "10"]);
    let kubeconfig = server.kubeconfig();
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_kreplay"));
    command.args(["test", "scenarios/services/unready-pod.yaml", "--against", text(&kubeconfig), "--timeout", "1h"]);
    let run = command.timeout(crate::served::PATIENCE).assert().success().stderr("");
    assert!(String::from_utf8_lossy(&run.get_output().stdout).contains("1 passed"));
}
