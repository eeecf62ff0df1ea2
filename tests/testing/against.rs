//! `kreplay test --against`.

use std::process::{Child, Command, Stdio};

use kreplay::Scenario;
use serde_json::Value;

use crate::support::cluster::RealCluster;
use crate::{Project, assert_has, support};

const REQUIRED: &str = include_str!("real-cluster.txt");

/// Its 130 pods would hold up the scheduler and the kubelets for the others, some of which have deadlines.
const CROWDING: &str = "scenarios/services/large-service.yaml";

#[test]
fn only_the_named_kubeconfig_is_used() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let kubeconfig = format!(
        "{{current-context: a, contexts: [{{name: a, context: {{cluster: a}}}}],
          clusters: [{{name: a, cluster: {{server: 'http://{}'}}}}]}}",
        listener.local_addr().unwrap()
    );
    let scenario = "{name: a, steps: [expect: {object: pods, count: 0}]}";
    let project = Project::with(&[(".kube/config", &kubeconfig), ("empty", ""), ("scenarios/a.yaml", scenario)]);
    let environment = [("KUBECONFIG", ".kube/config"), ("HOME", project.0.path().to_str().unwrap())];

    project.kreplay_with(&environment, &["test"]).ok();
    for named in ["missing", "empty", ""] {
        project.kreplay_with(&environment, &["test", "--against", named]).refused();
    }
    project.kreplay_with(&environment, &["test", "--against"]).refused();
    assert!(listener.accept().is_err());
}

fn names(cluster: &RealCluster, kind: &str) -> String {
    String::from_utf8(cluster.run(&["kubectl", "get", kind, "-A", "-o", "name"]).stdout).unwrap()
}

/// One test, so that the control plane starts once. With `--nocapture` it prints the times that the docs give.
#[test]
#[ignore = "needs the real control plane"]
fn scenarios_run_on_the_real_control_plane() {
    let cluster = RealCluster::start();
    let (kubeconfig, before) = (cluster.kubeconfig(), names(&cluster, "namespaces"));
    let kubeconfig = kubeconfig.to_str().unwrap();

    the_bundled_scenarios_pass(kubeconfig);
    failures_and_skips_are_told(kubeconfig);
    a_step_waits_for_controllers_that_are_behind(&cluster);
    assert_eq!(names(&cluster, "namespaces"), before);
    let nodes: Value = serde_json::from_slice(&cluster.run(&["kubectl", "get", "nodes", "-o", "json"]).stdout).unwrap();
    assert!(nodes["items"].as_array().unwrap().iter().all(|node| node["spec"]["unschedulable"].is_null()));

    an_interrupted_run_removes_its_namespace(&cluster);
}

/// The files of the scenarios whose line begins with `verdict`.
fn files_with<'a>(verdict: &'a str, output: &'a str) -> impl Iterator<Item = &'a str> {
    output.lines().filter_map(move |line| Some(line.strip_prefix(verdict)?.trim().split_once(':')?.0))
}

fn the_bundled_scenarios_pass(kubeconfig: &str) {
    let against = |paths: &[&str]| {
        let options = ["--against", kubeconfig, "--jobs", "8", "--max-wait", "30s", "--timeout", "1m"];
        let run = support::kreplay(&[&["test"], paths, &options[..]].concat(), "");
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{}", run.stdout);
        println!("real: {}", run.stdout.lines().last().unwrap());
        run.stdout
    };
    let files = ["scenarios/admission", "scenarios/pods", "scenarios/services"]
        .map(|folder| Scenario::files_in(folder).unwrap())
        .concat();
    let others: Vec<&str> = files.iter().map(|file| file.to_str().unwrap()).filter(|file| *file != CROWDING).collect();
    let output = against(&others) + &against(&[CROWDING]);

    let passed: Vec<&str> = files_with("ok", &output).collect();
    let missing: Vec<&str> = REQUIRED.lines().filter(|line| !line.starts_with('#') && !passed.contains(line)).collect();
    assert_eq!(missing, [""; 0], "{output}");
    println!("simulated: {}", support::kreplay(&[&["test"], &passed[..]].concat(), "").ok().lines().last().unwrap());
}

fn failures_and_skips_are_told(kubeconfig: &str) {
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop, finalizers: [example.com/hold]}}";
    let cases = [
        ("expect: {object: cm/a, matches: {metadata: {namespace: shop}}}", "1 passed"),
        (
            "patch: {object: cm/a, merge: {data: {a: b}}}, expect: {object: cm/a, matches: {data: {a: c}}}",
            r#"data: absent -> {"a":"b"}"#,
        ),
        (
            "invariant: {name: empty, object: cm/a, cel: '!has(self.data)'}, patch: {object: cm/a, merge: {data: {a: b}}}",
            "the invariant `empty` is broken",
        ),
        ("delete: cm/b, expect: {refused: NotFound}", "1 passed"),
        ("delete: cm/.., expect: {refused: NotFound}", "cannot be part of a request's path"),
        (
            "patch: {object: node/node-1, merge: {spec: {unschedulable: true}}}",
            "it writes to Node node-1, outside its namespace",
        ),
        ("delete: ns/kube-public", "it writes to Namespace kube-public, outside its namespace"),
        ("delete: svc/kubernetes -n default", "it uses the namespace `default`, which is not its own"),
        ("world: {silent: node/node-1}", "it steers machines"),
        ("wait: 1h", "it waits for 1h, and --max-wait is 1m"),
    ];
    let project = Project::with(&[]);
    for (index, (steps, _)) in cases.iter().enumerate() {
        let text =
            format!("{{name: a, namespace: shop, steps: [apply: {map}, {steps}, expect: {{object: cm/a, count: 1}}]}}");
        project.write(&format!("scenarios/{index}.yaml"), text);
    }
    let run = project.kreplay(&["test", "--against", kubeconfig, "--jobs", "5", "--timeout", "10s"]);
    assert_eq!((run.status, run.stderr.as_str()), (1, ""), "{}", run.stdout);
    assert_has(&run.stdout, "2 passed, 3 failed, 5 skipped");
    cases.iter().filter(|(_, told)| *told != "1 passed").for_each(|(_, told)| assert_has(&run.stdout, told));
}

/// Starts the project's scenarios, and returns once `kubectl get KIND` shows the `sign`.
fn start_until(project: &Project, cluster: &RealCluster, kind: &str, sign: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kreplay"));
    command.current_dir(&project.0).args(["test", "--against"]).arg(cluster.kubeconfig());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    await_sign(&mut child, cluster, kind, sign);
    child
}

fn await_sign(child: &mut Child, cluster: &RealCluster, kind: &str, sign: &str) {
    while !names(cluster, kind).contains(sign) {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it made {sign}");
    }
}

fn a_step_waits_for_controllers_that_are_behind(cluster: &RealCluster) {
    let scenario = "
        name: a
        steps:
          - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: begun}}
          - wait: 2s
          - apply: {apiVersion: v1, kind: Service, metadata: {name: late}, spec: {selector: {a: b}, ports: [port: 80]}}
          - delete: endpoints/late
          - expect: {object: endpoints/late, count: 1}";
    let project = Project::with(&[("scenarios/a.yaml", scenario)]);
    let mut child = start_until(&project, cluster, "configmaps", "/begun");
    cluster.signal("controllers", "-STOP");
    await_sign(&mut child, cluster, "services", "/late");
    cluster.run(&["sleep", "3"]);
    cluster.signal("controllers", "-CONT");
    assert_has(&String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), "1 passed");
}

fn an_interrupted_run_removes_its_namespace(cluster: &RealCluster) {
    let project =
        Project::with(&[("scenarios/a.yaml", "{name: a, steps: [wait: 1m, expect: {object: pods, count: 0}]}")]);
    let child = start_until(&project, cluster, "namespaces", "kreplay-test-");
    assert!(cluster.run(&["bash", "-c", &format!("kill -INT {}", child.id())]).status.success());

    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8(output.stdout).unwrap(), "interrupted");
    let phases = cluster.run(&["kubectl", "get", "ns", "-l", "app.kubernetes.io/managed-by=kreplay", "--no-headers"]);
    assert!(!String::from_utf8(phases.stdout).unwrap().contains("Active"));
}
