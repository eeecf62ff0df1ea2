//! `kreplay explore`. `examples/known_bugs` has the tests on a user's own reconcilers.

use std::fs;

use kreplay::{Registry, Scenario};
use serde_json::Value;

use crate::support::cluster::RealCluster;
use crate::support::{self, kreplay};
use crate::{Project, assert_has, timeless};

/// The mirror takes the ports of whichever cluster it hears from last.
const PORTS: &str = "name: two clusters differ on a port
clusters: [east, west]
without: [pods, endpoints, endpoint-slices, slice-mirroring]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: bystander}}
  - apply: &web
      apiVersion: v1
      kind: Service
      metadata: {name: web, labels: {mirror.semaphore.uw.io/global-service: 'true'}}
      spec: {ports: [{port: 80}]}
  - cluster: west
  - apply: {<<: *web, spec: {ports: [{port: 8080}]}}";

/// The report on one scenario, without its time.
fn report(project: &Project, arguments: &[&str]) -> Value {
    let run = project.kreplay(&[&["explore", "-o", "json"], arguments].concat());
    let mut report = serde_json::from_str::<Value>(&run.stdout).expect(&run.stderr)["scenarios"][0].take();
    assert_eq!(run.status, i32::from(report["status"] == "failed"), "{report}");
    report["seconds"].take();
    report
}

fn bundled(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn a_failure_is_shrunk_told_and_saved_as_a_scenario() {
    let project = Project::with(&[("ports.yaml", PORTS)]);
    let run = project.kreplay(&["explore", "ports.yaml"]);
    assert_eq!(run.status, 1, "{}", run.stderr);
    let saved = run.stdout.split("kreplay test ").nth(1).unwrap().lines().next().unwrap();
    support::assert_snapshot("testing", "explored", &format!("{}\n{}", timeless(&run.stdout), project.read(saved)));

    let repeated = project.kreplay(&["test", saved]);
    assert_eq!(repeated.status, 1);
    assert_has(&repeated.stdout, "8080 -> 80");

    // Other objects and reconcilers do not move a fault that is listed.
    project.write(saved, project.read(saved).replace("- endpoint-slices\n", "- enlist\n"));
    assert_has(&project.kreplay(&["test", saved]).stdout, "8080 -> 80");
    assert_has(&project.kreplay(&["explore", saved]).stderr, "nothing was explored");
}

#[test]
fn a_scenario_can_say_that_several_endings_are_right() {
    let leeway =
        "explore: {mayDiffer: [{object: services -n semaphore, fields: [/spec/ports, /metadata/annotations]}]}";
    let project = Project::with(&[("ports.yaml", &format!("{leeway}\n{PORTS}"))]);
    assert_eq!(report(&project, &["ports.yaml", "--seeds", "100"])["status"], "passed");
}

#[test]
fn a_pod_fails_only_once_its_rollout_is_as_far_as_without_faults() {
    let steps = "name: a\nsteps: [apply: web.yaml, wait: 5s, world: {unready: pods}]";
    let scenario = Scenario::parse("scenarios/manifests/a.yaml", steps).unwrap();
    let failure = scenario.explore(&Registry::built_in(), 0..40).unwrap().failure;
    assert!(failure.is_none(), "{failure:#?}");
}

#[test]
fn a_seed_comes_to_the_same_after_other_seeds_as_alone() {
    let (scenario, registry) = (Scenario::open(bundled("benches/rollout.yaml")).unwrap(), Registry::built_in());
    let fired = |seeds: std::ops::Range<u64>| -> Vec<u64> {
        let exploration = scenario.explore(&registry, seeds).unwrap();
        assert!(exploration.failure.is_none());
        exploration.fired().map(|(_, count)| count).collect()
    };
    let add = |a: Vec<u64>, b: Vec<u64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    assert_eq!(Some(fired(0..60)), (0..60).map(|seed| fired(seed..seed + 1)).reduce(add));
}

#[test]
fn the_result_is_the_same_for_any_number_of_jobs() {
    let project = Project::with(&[("ports.yaml", PORTS)]);
    for scenario in ["ports.yaml", &bundled("scenarios/services/unready-pod.yaml")] {
        let [one, four] = ["1", "4"].map(|jobs| report(&project, &[scenario, "--seeds", "60", "--jobs", jobs]));
        assert_eq!(one, four);
    }
}

#[test]
fn shards_share_out_the_seeds() {
    let (project, scenario) = (Project::with(&[]), bundled("scenarios/services/load-balancer.yaml"));
    let explore = |shard| report(&project, &[&scenario, "--seeds", "40", "--first-seed", "5", "--shard", shard]);
    let (whole, parts) = (explore("0/1"), ["0/3", "1/3", "2/3"].map(explore));
    assert_eq!(parts.each_ref().map(|part| &part["runs"]), [13, 13, 14]);
    for (fault, count) in whole["faults"].as_object().unwrap() {
        assert_eq!(parts.iter().map(|part| part["faults"][fault].as_u64().unwrap()).sum::<u64>(), *count, "{fault}");
    }
    assert_has(&project.kreplay(&["explore", &scenario, "--shard", "3/3"]).refused(), "from 0 to N-1");
}

#[test]
fn a_time_limit_ends_it() {
    let report = report(&Project::with(&[]), &[&bundled("scenarios/services/last-pod.yaml"), "--for", "100ms"]);
    assert_eq!(report["status"], "passed");
}

#[test]
fn every_type_of_fault_strikes() {
    let scenario = Scenario::open("scenarios/brokers/plan-leaves.yaml").unwrap();
    let exploration = scenario.explore(&Registry::built_in(), 0..200).unwrap();
    assert_eq!(exploration.fired().filter(|(_, count)| *count == 0).collect::<Vec<_>>(), []);
    assert!(exploration.failure.is_none() && exploration.orderings() > 5);
}

#[test]
fn it_starts_from_a_moment_of_a_trace() {
    let scenario = "name: an incident goes on
from: {traces: [traces/watch.jsonl.zst], at: '08:01'}
namespace: shop
steps:
  - patch: {object: endpoints/cart, merge: {subsets: null}}";
    let project = Project::with(&[("incident.yaml", scenario)]);
    project.write("traces/watch.jsonl.zst", fs::read("recordings/stalled-controllers/watch.jsonl.zst").unwrap());
    // The edit stays, unless the controller restarts.
    let report = report(&project, &["incident.yaml", "--on", "endpoints", "--seeds", "50"]);
    let saved = report["failure"]["savedAs"].as_str().unwrap();
    assert_has(&project.read(saved), "../traces/watch.jsonl.zst");
    assert_eq!(project.kreplay(&["test", saved]).status, 1);
}

#[test]
fn a_scenario_that_fails_by_itself_is_not_explored() {
    let project = Project::with(&[("a.yaml", "name: a\nsteps: [{wait: 1s}, {expect: {object: nodes, count: 9}}]")]);
    assert_has(report(&project, &["a.yaml"])["error"].as_str().unwrap(), "this is without any fault");
}

#[test]
fn each_quirk_of_enlist_is_found() {
    let project = Project::with(&[]);
    for (quirk, scenario) in [
        ("separate-batches", "deleted-by-hand"),
        ("origin-not-stamped", "come-and-go"),
        ("sweep-ignores-sources", "one-goes"),
        ("stale-target", "one-goes"),
        ("last-write-wins", "together"),
        ("merge-drops-fields", "merged"),
        ("target-port-overwritten", "target-port"),
        ("null-weight", "bad-weight"),
        ("portless-service-aborts", "portless"),
    ] {
        let scenario = bundled(&format!("tests/testing/quirks/{scenario}.yaml"));
        let with = |quirks: &str| {
            report(&project, &[&scenario, "--on=enlist", "--seeds=100", &format!("--set=enlist.quirks={quirks}")])
        };
        let (flawed, mended) = (with(quirk), with("none"));
        assert_eq!([&flawed["status"], &mended["status"]], ["failed", "passed"], "{quirk}: {flawed:#}\n{mended:#}");
        // A null weight is wrong in every order, so it takes no fault.
        assert_eq!(flawed["failure"].is_null(), quirk == "null-weight", "{quirk}: {flawed:#}");
    }
}

#[test]
#[ignore = "needs a real control plane"]
fn the_real_server_takes_the_indexed_job() {
    let cluster = RealCluster::start();
    let script = "kubectl apply --validate=strict -f deploy/explore-job.yaml >&2
        kubectl wait job/kreplay-explore --for=jsonpath={.status.active}=20 >&2
        kubectl get pods -l batch.kubernetes.io/job-completion-index=19 -o jsonpath={..env[*].name}";
    let output = cluster.run(&["bash", "-ec", script]);
    assert_eq!(output.stdout, b"JOB_COMPLETION_INDEX", "{}", String::from_utf8_lossy(&output.stderr));

    let job = fs::read_to_string("deploy/explore-job.yaml").unwrap();
    let command = job.split("kreplay explore /scenarios").nth(1).unwrap().split(" --save-in").next().unwrap();
    let flags = command.replace("\"$JOB_COMPLETION_INDEX/20\"", "19/20") + " --for 10ms";
    let arguments = ["explore", "benches/rollout.yaml"].into_iter().chain(flags.split_whitespace());
    kreplay(&arguments.collect::<Vec<_>>(), "").ok();
}
