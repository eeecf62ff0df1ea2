//! The simulated kubelets, Events, and what a cluster adds by itself.

use std::time::Duration;

use kreplay::{ApiEvent, Context, Key, Kind, Plan, Reconciler, Registry, Simulation, Spec, Unknown, Write};
use serde_json::{Value, json};

use crate::{Project, assert_has, failure, passes};

fn cluster() -> Simulation {
    Simulation::new(&Registry::built_in()).unwrap()
}

fn trees(cluster: &Simulation, target: &str) -> Vec<Value> {
    cluster.find(target).unwrap().iter().map(|object| object.tree()).collect()
}

#[test]
fn a_kubelet_keeps_the_parts_of_a_status_that_it_does_not_simulate() {
    let mut cluster = cluster();
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: app, image: 'app:1'}]}}";
    cluster.apply_yaml(pod).unwrap();
    let mounts = json!([{"name": "data", "mountPath": "/data"}]);
    let write = Write::change_status(cluster.find("pod/a").unwrap()[0], |pod| {
        pod["status"]["nominatedNodeName"] = "node-9".into();
        pod["status"]["containerStatuses"][0]["volumeMounts"] = mounts.clone();
    });
    cluster.write(&write).unwrap().unwrap();
    cluster.wait(Duration::from_secs(5)).unwrap();

    let status = &trees(&cluster, "pod/a")[0]["status"];
    assert_eq!((&status["phase"], &status["nominatedNodeName"]), (&json!("Running"), &json!("node-9")));
    assert_eq!(status["containerStatuses"][0]["volumeMounts"], mounts);
}

#[test]
fn a_plain_command_ends_as_it_would_in_a_shell() {
    let cases = [
        ("true", Some((1, 0))),
        ("sleep 5; exit 42", Some((5, 42))),
        ("sleep 1m && /bin/false || sleep 2", Some((62, 0))),
        ("false && exit 3\n", Some((1, 1))),
        ("trap exit TERM; sleep 30 & sleep 10; wait; exit 9", Some((30, 9))),
        ("sleep 30 & exit 2", Some((1, 2))),
        (r#"test "$JOB_COMPLETION_INDEX" != 1"#, Some((1, 1))),
        ("[ ${JOB_COMPLETION_INDEX} -lt 2 ] || exit 5", Some((1, 0))),
        ("while true; do sleep 1; done", None),
        ("echo up; sleep infinity", None),
        // What cannot be foreseen succeeds.
        ("migrate --all; exit 1", Some((1, 0))),
        ("test $OTHER = 1", Some((1, 0))),
        ("sleep 1e99; & && ;", Some((1, 0))),
    ];
    let mut cluster = cluster();
    for (index, (script, _)) in cases.iter().enumerate() {
        let metadata =
            json!({"name": format!("p{index}"), "annotations": {"batch.kubernetes.io/job-completion-index": "1"}});
        let container = json!({"name": "app", "image": "app:1", "command": ["/bin/sh", "-c"], "args": [script]});
        let spec = json!({"restartPolicy": "Never", "containers": [container]});
        cluster.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})).unwrap();
    }
    cluster.wait(Duration::from_secs(600)).unwrap();
    for (index, (script, expected)) in cases.into_iter().enumerate() {
        let pod = &trees(&cluster, &format!("pod/p{index}"))[0];
        let exit = &pod["status"]["containerStatuses"][0]["state"]["terminated"];
        let time = |field: &str| exit[field].as_str().unwrap().parse::<kreplay::Time>().unwrap();
        let outcome =
            exit["exitCode"].as_i64().map(|code| (time("finishedAt").since(time("startedAt")).as_secs(), code));
        assert_eq!(outcome, expected, "{script}");
    }
}

#[test]
fn a_behaviour_that_is_not_understood_is_an_error_even_in_a_pod_that_never_starts() {
    for (annotation, message) in [
        ("kreplay/behaviour: crashs", "crashes"),
        ("kreplay/behaviour: 'exits:300'", "exits:300"),
        ("kreplay/behaviour: crashes after soon", "`soon` is not a duration"),
        ("kreplay/behaviour.ap: runs", "container `ap`"),
    ] {
        let spec = "{nodeSelector: {fits: nowhere}, containers: [{name: app, image: app}]}";
        let pod = format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: a, annotations: {{{annotation}}}}}, spec: {spec}}}"
        );
        assert_has(&failure(&format!("steps: [apply: {pod}]")), message);
    }
}

#[test]
fn only_a_running_container_can_be_made_to_exit() {
    assert_has(&failure("steps: [apply: cart.yaml, world: {exits: pod/cart-0}]"), "cart-0 has no running container");
    let step = "world: {oom: {pods: pod/cart-0, container: other}}";
    assert_has(&failure(&format!("steps: [apply: cart.yaml, wait: 2s, {step}]")), "no running container `other`");
}

const WANTS_A_SECRET: &str = "{apiVersion: v1, kind: Pod, metadata: {name: a},
    spec: {containers: [{name: app, image: app}], volumes: [{name: tls, secret: {secretName: tls}}]}}";

#[test]
fn a_failure_tells_what_pods_wait_for() {
    let steps = format!(
        "steps: [apply: {WANTS_A_SECRET}, wait: 2s, expect: {{object: pod/a, matches: {{status: {{phase: Running}}}}}}]"
    );
    assert_has(
        &failure(&steps),
        r#"Pod default/a: MountVolume.SetUp failed for volume "tls" : secret "tls" not found"#,
    );
}

#[test]
fn a_secret_that_a_trace_would_not_show_holds_no_pod_up() {
    passes(&format!(
        "from: {{traces: [../../recordings/rollout/watch.jsonl.zst]}}
steps: [apply: {WANTS_A_SECRET}, wait: 2s, expect: {{object: pod/a, matches: {{status: {{phase: Running}}}}}}]"
    ));
}

#[test]
fn what_a_cluster_adds_is_shown_only_on_request() {
    let finished = passes(
        "steps:
  - apply: cart.yaml
  - wait: 2s
  - expect: {object: serviceaccounts, absent: true}
  - expect: {object: pod/cart-0, matches: {spec: {volumes: []}}}
  - expect: {object: pod/cart-0, matches: {spec: {volumes: [{projected: {defaultMode: 420}}]}}}
  - snapshot: plain
  - snapshot: {name: asked, of: [pods, events, sa/default], show: [imageID, kube-api-access]}
  - patch: {object: sa/default, merge: {imagePullSecrets: [{name: registry}]}}
  - expect: {object: serviceaccounts, count: 1}",
    );
    let [plain, asked] = [0, 1].map(|index| &finished.snapshots[index].text);
    for added in ["kind: Event", "kind: ServiceAccount", "imageID", "kube-api-access"] {
        assert!(!plain.contains(added) && asked.contains(added), "{added}");
    }
    assert_has(&failure("steps: [apply: cart.yaml, snapshot: {name: a, show: [imageId]}]"), "imageID");
}

#[test]
fn of_a_key_that_a_manifest_repeats_the_last_counts_as_for_kubectl() {
    let scenario = "{name: a, steps: [apply: ../a.yaml, expect: {object: cm/a, matches: {data: {mode: last}}}]}";
    let manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {mode: first, mode: last}}";
    Project::with(&[("scenarios/a.yaml", scenario), ("a.yaml", manifest)]).kreplay(&["test"]).ok();
}

/// Complains of every Secret each second, for 100 seconds, and writes nothing. It fails to delete one called `stuck`.
#[derive(Clone)]
struct Nag;

impl Reconciler for Nag {
    fn spec(&self) -> Spec {
        Spec::new("nag").records_as("nagger").reads(Kind::SECRET)
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(secret) = cx.object(key)? else { return Ok(Plan::none()) };
        let is_young = cx.now().since(secret.meta().created.unwrap()) < Duration::from_secs(100);
        let refused =
            (key.name() == "stuck").then(|| Write::delete_with(&key.sibling(Kind::SECRET, "none"), Default::default()));
        let plan = Plan::none().and(refused).record([ApiEvent::warning(secret, "Weak", "It is too short")]);
        Ok(plan.again_at(is_young.then(|| cx.now() + Duration::from_secs(1))))
    }
}

#[test]
fn a_repeated_event_is_counted_up_to_a_limit_and_expires() {
    let mut cluster = Simulation::new(&Registry::built_in().with(Nag)).unwrap();
    for name in ["weak", "stuck"] {
        cluster.apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}})).unwrap();
    }
    let mut after = |seconds| {
        cluster.wait(Duration::from_secs(seconds)).unwrap();
        let summary =
            |event: &Value| json!([event["involvedObject"]["name"], event["source"]["component"], event["count"]]);
        json!(trees(&cluster, "events").iter().map(summary).collect::<Vec<_>>())
    };
    assert_eq!(after(2), json!([["weak", "nagger", 3]]));
    assert_eq!(after(200), json!([["weak", "nagger", 25]]));
    assert_eq!(after(3700), json!([]));
    assert!(cluster.engine().activity().all(|activity| activity.reconciler != "nag" || activity.writes == 0));
}
