//! The real kubectl.

use std::io::{BufRead, BufReader};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use crate::served::{Running, Served};
use crate::support::cluster::RealCluster;
use crate::support::{Run, kreplay, recordings, unpack};
use crate::{ROLLOUT, deployment, real, text};

/// What `cluster/record` lists at the end of a recording.
const FINAL_KINDS: &str =
    "namespaces,nodes,pods,services,endpoints,replicationcontrollers,deployments,replicasets,endpointslices";

impl Served {
    fn kubectl_command(&self, arguments: &str) -> Command {
        let mut command = real("kubectl");
        command.arg("--kubeconfig").arg(self.kubeconfig()).arg("--cache-dir").arg(self.folder.path().join("cache"));
        command.args(arguments.split(' '));
        command
    }

    fn try_kubectl(&self, arguments: &str, stdin: &str) -> Run {
        let mut command = assert_cmd::Command::from_std(self.kubectl_command(arguments));
        let Output { status, stdout, stderr } =
            command.write_stdin(stdin).timeout(crate::served::PATIENCE).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    fn kubectl(&self, arguments: &str) -> String {
        self.try_kubectl(arguments, "").ok()
    }

    /// Applies with no flag beyond those given, and no warning.
    #[track_caller]
    fn apply(&self, flags: &str, manifest: &Value) -> String {
        let run = self.try_kubectl(format!("apply -f - {flags}").trim(), &manifest.to_string());
        assert_eq!(run.stderr, "");
        run.ok()
    }
}

#[track_caller]
fn assert_has(output: &str, parts: &[&str]) {
    let squeezed = output.split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().for_each(|part| assert!(squeezed.contains(part), "no {part:?} in\n{output}"));
}

#[test]
#[ignore = "needs kubectl"]
fn get_at_the_end_of_each_recording_gives_its_final_listing() {
    for folder in recordings() {
        let server = Served::start(&[text(&folder.join("watch.jsonl.zst"))]);
        let listed: Value = serde_json::from_str(&server.kubectl(&format!("get {FINAL_KINDS} -A -o json"))).unwrap();
        let recorded: Value = serde_json::from_str(&unpack(folder.join("final.json.zst"))).unwrap();
        assert!(listed == recorded, "{}: {}", folder.display(), json_patch::diff(&listed, &recorded));
    }
}

#[test]
#[ignore = "needs kubectl"]
fn kubectl_gets_describes_and_watches_the_past() {
    let server = Served::start(&[ROLLOUT]);
    let wide = server.kubectl("get pods -A -o wide");
    assert_has(&wide, &["NAMESPACE NAME READY STATUS RESTARTS AGE IP NODE", "shop cart-", "1/1 Running 0", "node-1"]);
    assert_has(&server.kubectl("get deploy cart -n shop -o yaml"), &["kind: Deployment", "name: cart"]);
    assert_has(
        &server.kubectl("get all -n shop"),
        &["pod/cart-", "service/cart", "deployment.apps/cart", "replicaset.apps/cart-"],
    );
    assert_eq!(server.kubectl("get nodes -l topology.kubernetes.io/zone=zone-b -o name"), "node/node-2\n");
    assert_has(&server.kubectl("api-resources"), &["pods po v1 true Pod", "cronjobs cj batch/v1 true CronJob"]);
    assert_has(&server.kubectl("version"), &["Server Version: v1.34"]);

    assert_has(&server.kubectl("describe pods -n shop"), &["Status: Running", "Controlled By: ReplicaSet/cart-"]);
    assert_has(&server.kubectl("describe service cart -n shop"), &["Selector: app=cart", "Endpoints: 10."]);
    assert_has(&server.kubectl("describe deployment cart -n shop"), &["4 desired | 4 updated", "NewReplicaSet: cart-"]);
    assert_has(
        &server.kubectl("describe node node-1"),
        &["HolderIdentity: node-1", "Non-terminated Pods:", "shop cart-"],
    );

    for (arguments, why) in [
        ("logs deploy/cart", "a trace holds no logs"),
        ("exec deploy/cart -- true", "No container runs"),
        ("delete deploy cart", "--writable"),
    ] {
        let run = server.try_kubectl(&format!("-n shop {arguments}"), "");
        assert!(run.status == 1 && run.stderr.contains(why), "{arguments}: {}", run.stderr);
    }

    server.seek(&["5s"]).ok();
    let mut watch = Running(
        server
            .kubectl_command("get pods -n shop -w --output-watch-events --request-timeout 90s")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut lines = BufReader::new(watch.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_has(&lines.next().unwrap(), &["EVENT NAME READY STATUS"]);
    server.seek(&["--speed", "100"]).ok();
    assert!(lines.any(|line| line.starts_with("DELETED") && line.contains("cart-")));
    server.seek(&["0s", "--speed", "0"]).ok();
    assert_has(&lines.last().unwrap(), &["ERROR Failure Expired"]);
}

#[test]
#[ignore = "needs kubectl"]
fn kubectl_describes_an_object_with_its_own_events() {
    let server = Served::start(&["recordings/production/watch.jsonl.zst"]);
    let described = server.kubectl("describe deployment cart -n shop");
    assert_has(&described, &["ScalingReplicaSet", "Scaled up replica set cart-"]);
    assert!(!described.contains("gpu-"), "{described}");
}

#[test]
#[ignore = "needs kubectl"]
fn kubectl_applies_scales_awaits_and_deletes() {
    let server = Served::start(&["--writable", "--speed", "5"]);
    let mut web = deployment("web", 2);
    assert_eq!(server.apply("", &web), "deployment.apps/web created\n");
    assert_has(&server.kubectl("rollout status deploy/web"), &["successfully rolled out"]);
    assert_eq!(server.apply("", &web), "deployment.apps/web unchanged\n");
    web["spec"]["template"]["spec"]["containers"][0]["image"] = "example.com/app:2".into();
    assert_eq!(
        server.apply("", &json!({"apiVersion": "v1", "kind": "List", "items": [web]})),
        "deployment.apps/web configured\n"
    );
    server.kubectl("scale deploy/web --replicas 3");
    assert_has(&server.kubectl("rollout status deploy/web"), &["successfully rolled out"]);
    assert_has(&server.kubectl("get deploy -o wide"), &["web 3/3 3 3", "example.com/app:2"]);
    assert_has(&server.kubectl("describe node node-1"), &["HolderIdentity: node-1", "default web-"]);

    let conflict = server.try_kubectl("apply --server-side -f -", &web.to_string());
    assert_has(&conflict.stderr, &[r#"conflict with "kubectl" with subresource "scale""#, ".spec.replicas"]);
    assert_eq!(server.apply("--server-side --force-conflicts", &web), "deployment.apps/web serverside-applied\n");

    server.kubectl("delete deploy/web --cascade=foreground");
    assert_eq!(server.kubectl("get deploy,rs,pods -o name"), "");

    // kubectl crashes on some objects that lack their defaults.
    server.kubectl("apply -f tests/serve/kinds.yaml");
    assert_has(&server.kubectl("describe -f tests/serve/kinds.yaml"), &["Replicas: 1 desired | 1 total"]);
    assert_has(&server.try_kubectl("debug gated --image busybox", "").stderr, &["No container runs"]);
}

#[test]
#[ignore = "needs the real control plane"]
fn tables_have_the_real_servers_columns() {
    let kinds = "ns,nodes,pods,svc,endpoints,endpointslices,deploy,rs,rc,sts,ds,jobs,cronjobs,cm,secrets,leases,pvc,ingress,events,\
        controllerrevisions,pv,sc,pdb,quota,limits,pc,sa,roles,rolebindings,clusterrolebindings,netpol,crds,\
        validatingadmissionpolicies,validatingadmissionpolicybindings";
    let cluster = RealCluster::start();
    let kubectl = |arguments: &str| {
        let output = cluster.run(&[&["kubectl"], &arguments.split(' ').collect::<Vec<_>>()[..]].concat());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    kubectl("apply -f tests/serve/kinds.yaml -f tests/serve/everyday/definition.yaml");
    kubectl("rollout status deploy/cart");
    cluster.freeze();

    let listing = cluster.folder().join("listing.json");
    std::fs::write(&listing, kubectl(&format!("get {kinds} -A -o json"))).unwrap();
    let server = Served::start(&[text(&listing), "--only", "none", "--secret-data"]);
    // The two do not agree on what time it is.
    let is_age = |word: &str| word.starts_with(|first: char| first.is_ascii_digit()) && word.ends_with('s');
    let rows = |table: String| -> Vec<String> {
        table
            .lines()
            .map(|line| {
                line.split_whitespace()
                    .map(|word| if is_age(word) { "AGE" } else { word })
                    .collect::<Vec<_>>()
                    .join(" ")
            })
            .collect()
    };
    let arguments = format!("get {kinds} -o wide");
    let (real, ours) = (rows(kubectl(&arguments)), rows(server.kubectl(&arguments)));
    let differences: Vec<_> = real.iter().zip(&ours).filter(|(real, ours)| real != ours).collect();
    assert!(differences.is_empty() && real.len() == ours.len() && real.len() > 60, "{differences:#?}");

    for kind in kinds.split(',') {
        let replay = ["replay", text(&listing), "--only", "none", "--kind", kind, "-o", "wide"];
        let [mut real, mut ours] = [kubectl(&format!("get {kind} -A -o wide")), kreplay(&replay, "").ok()].map(rows);
        // The server sorts by `namespace/name`, and kreplay by one and then the other.
        [&mut real, &mut ours].into_iter().for_each(|rows| rows.sort());
        assert_eq!(ours, real);
    }
}
