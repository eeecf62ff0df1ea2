//! Controllers that were not written for kreplay.

#[allow(dead_code, reason = "its `main` is not called here")]
#[path = "../../examples/kube-rs.rs"]
mod example;

use std::process::Stdio;

use serde_json::{Value, json};

use crate::served::{Running, Served};
use crate::support::{json_lines, kreplay};
use crate::{CONFIG_MAPS, DEPLOYMENTS, PODS, deployment, names, real, text};

const SERVICES: &str = "/api/v1/namespaces/default/services";
const SLICES: &str = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices";

#[test]
fn a_kube_rs_controller_runs_and_its_children_go_with_their_owner() {
    let server = Served::start(&["--writable", "--speed", "10"]);
    let client = server.client.clone();
    server.runtime.spawn(async { example::run(client).await.unwrap() });
    let greeters = "/apis/example.com/v1/namespaces/default/greeters";
    let greeter: Value = serde_saphyr::from_str(include_str!("../../examples/greeter.yaml")).unwrap();
    server.eventually("the definition", || (server.call("POST", greeters, "json", &greeter).0 == 201).then_some(()));

    let hello = format!("{greeters}/hello");
    let await_ready =
        |count: u32| server.eventually("ready pods", || (server.get(&hello)["status"]["ready"] == count).then_some(()));
    await_ready(2);
    server.demand("PATCH", &hello, &json!({"spec": {"replicas": 3, "greeting": "Hi"}}));
    await_ready(3);
    assert_eq!(server.get(&format!("{CONFIG_MAPS}/hello"))["data"]["index.html"], "Hi");

    server.demand("DELETE", &hello, &Value::Null);
    let config_map = format!("{CONFIG_MAPS}?fieldSelector=metadata.name%3Dhello");
    let children = [&config_map, DEPLOYMENTS, "/apis/apps/v1/replicasets", PODS];
    server.eventually("the children to go", || children.iter().all(|path| server.items(path).is_empty()).then_some(()));
}

/// Starts one of Kubernetes' own programs.
fn run_against(server: &Served, program: &str, arguments: &[&str]) -> Running {
    let mut command = real(program);
    command.arg("--kubeconfig").arg(server.kubeconfig()).args(arguments).stderr(Stdio::null());
    Running(command.arg("--secure-port=0").spawn().unwrap())
}

/// The slices, without what a controller picks freely.
fn essence(slices: &[Value]) -> Vec<Value> {
    let of_slice = |slice: &Value| {
        let mut endpoints = slice["endpoints"].as_array().cloned().unwrap_or_default();
        endpoints.sort_by_key(ToString::to_string);
        let (metadata, ports) = (&slice["metadata"], slice["ports"].as_array().cloned().unwrap_or_default());
        json!([metadata["labels"], metadata["ownerReferences"], slice["addressType"], ports, endpoints])
    };
    let mut slices: Vec<Value> = slices.iter().map(of_slice).collect();
    slices.sort_by_key(ToString::to_string);
    slices
}

#[test]
#[ignore = "needs kube-controller-manager"]
fn the_real_slice_controller_takes_the_place_of_ours() {
    let folder = tempfile::TempDir::new().unwrap();
    let saved = folder.path().join("run.kre");
    // The clock stands still until the controller is up, however long that takes.
    let mut server =
        Served::start(&["--writable", "--without", "endpoint-slices", "--speed", "0", "--trace-out", text(&saved)]);
    for (name, target) in [("web", json!("web")), ("other", json!(9090))] {
        let spec = json!({"selector": {"app": name}, "ports": [{"name": "http", "port": 80, "targetPort": target}]});
        server.demand("POST", SERVICES, &json!({"metadata": {"name": name}, "spec": spec}));
        server.demand("POST", DEPLOYMENTS, &deployment(name, 3));
    }
    assert_eq!(server.items(SLICES), [] as [Value; 0]);

    let _manager =
        run_against(&server, "kube-controller-manager", &["--controllers=endpointslice", "--leader-elect=false"]);
    server.eventually("the first slices", || (server.items(SLICES).len() == 2).then_some(()));
    server.seek(&["--speed", "1"]).ok();

    let await_endpoints = |count: usize| {
        server.eventually("slices that have just the running pods", || {
            let (slices, pods) = (server.items(SLICES), server.items(PODS));
            let endpoints: Vec<&Value> =
                slices.iter().filter_map(|slice| slice["endpoints"].as_array()).flatten().collect();
            let is_serving = |endpoint: &&Value| {
                endpoint["conditions"]["ready"] == true
                    && names(&pods).contains(&endpoint["targetRef"]["name"].as_str().unwrap())
            };
            (pods.len() == count && endpoints.len() == count && endpoints.iter().all(is_serving)).then_some(())
        })
    };
    await_endpoints(6);
    let rollout = json!({"spec": {"replicas": 4, "template": {"metadata": {"annotations": {"release": "2"}}}}});
    server.demand("PATCH", &format!("{DEPLOYMENTS}/web"), &rollout);
    server.demand("PATCH", &format!("{DEPLOYMENTS}/other/scale"), &json!({"spec": {"replicas": 1}}));
    await_endpoints(5);

    // Whatever ours would still write is now overdue by far.
    let clock = || server.get("/kreplay/clock")["time"].as_str().unwrap().parse::<kreplay::Time>().unwrap();
    let overdue = clock() + std::time::Duration::from_secs(600);
    server.seek(&["--speed", "10000"]).ok();
    server.eventually("ten minutes", || (clock() > overdue).then_some(()));
    let theirs = server.items(SLICES);
    assert!(theirs.iter().all(|slice| slice["metadata"]["managedFields"][0]["manager"] == "kube-controller-manager"));
    let said = server.stop();
    assert!(
        said.lines().any(|line| line.split_whitespace().take(3).eq([
            "kube-controller-manager",
            "update",
            "endpointslices.discovery.k8s.io"
        ])),
        "{said}"
    );

    let ours =
        kreplay(&["replay", text(&saved), "--drive", "endpoint-slices", "--kind", "endpointslices", "-o", "json"], "")
            .ok();
    let ours: Value = serde_json::from_str(&ours).unwrap();
    assert_eq!(ours["items"][0]["metadata"]["annotations"]["kreplay/derived-by"], "endpoint-slices");
    assert_eq!(essence(&theirs), essence(ours["items"].as_array().unwrap()));

    let verdict: Value = serde_json::from_str(&kreplay(&["verify", text(&saved), "-o", "json"], "").ok()).unwrap();
    assert_eq!(verdict["findings"], json!([]));
    let checked = verdict["reconcilers"].as_array().unwrap().iter().find(|entry| entry["name"] == "endpoint-slices");
    assert_eq!(checked.unwrap()["mode"], "shadows");
}

#[test]
#[ignore = "needs kube-scheduler and kube-controller-manager"]
fn the_real_controller_manager_and_scheduler_run_a_cluster_with_their_defaults() {
    let folder = tempfile::TempDir::new().unwrap();
    let saved = folder.path().join("run.jsonl");
    let mut server =
        Served::start(&["--writable", "--without", "pods,services,scheduler", "--trace-out", text(&saved)]);
    let programs = ["kube-scheduler", "kube-controller-manager"];
    let running = programs.map(|program| run_against(&server, program, &[]));
    let account = "/api/v1/namespaces/default/serviceaccounts";
    server.eventually("the default account", || server.items(account).pop());

    let workloads = [
        ("apps", "deployments", json!({"replicas": 2}), "availableReplicas", 2),
        ("apps", "statefulsets", json!({"replicas": 2}), "readyReplicas", 2),
        ("apps", "daemonsets", json!({"replicas": null}), "numberReady", 3),
        (
            "batch",
            "jobs",
            json!({"replicas": null, "selector": null, "template": {"spec": {"restartPolicy": "Never"}}}),
            "succeeded",
            1,
        ),
    ];
    for (group, plural, changes, field, count) in workloads {
        let mut spec = deployment(plural, 1)["spec"].take();
        json_patch::merge(&mut spec, &changes);
        let path = format!("/apis/{group}/v1/namespaces/default/{plural}");
        server.demand("POST", &path, &json!({"metadata": {"name": plural}, "spec": spec}));
        server.eventually(plural, || (server.items(&path)[0]["status"][field] == count).then_some(()));
        server.demand("DELETE", &format!("{path}/{plural}?propagationPolicy=Foreground"), &Value::Null);
    }
    server.eventually("the pods to be collected", || server.items(PODS).is_empty().then_some(()));
    assert!(!server.items("/api/v1/events?fieldSelector=reason%3DScheduled").is_empty());
    for program in programs {
        let lease = server.get(&format!("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{program}"));
        assert!(lease["spec"]["holderIdentity"].is_string(), "{lease}");
    }

    drop(running);
    server.call("POST", CONFIG_MAPS, "json", &json!({"metadata": {"name": "No name"}}));
    server.stop();
    let run = json_lines(&std::fs::read_to_string(saved).unwrap());
    // They lose races on a real server too. The one other refusal is this test's own.
    let is_no_race = |event: &&Value| event["refused"]["code"].as_u64().is_some_and(|code| code != 404 && code != 409);
    let refusals: Vec<&Value> = run.iter().filter(is_no_race).collect();
    assert!(matches!(refusals[..], [own] if own["writer"] == "tester"), "{refusals:?}");
}
