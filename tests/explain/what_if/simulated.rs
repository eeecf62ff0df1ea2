//! On small traces that scenarios write. The images' names tell those how to fail; `what-if` has to learn it.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::{answer, assumptions, verdicts};
use crate::support::kreplay;

const WEB: &str = "
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {MODE: live}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: notes}, data: {ticket: '1'}}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {PASSWORD: hunter2}}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - {name: app, image: 'web:1', envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: login}}]}";

const BAD_MODE: &str = "patch: {object: configmap/settings, merge: {data: {MODE: lvie}}}";
const BAD_PASSWORD: &str = "patch: {object: secret/login, merge: {stringData: {PASSWORD: hunter3}}}";
const KILL: &str = "delete: pods -l app=web";
const OUTAGE: &str = "Service default/web served nothing";

/// A trace in which each step follows a minute after the one before, the first at 00:01.
struct Incident {
    folder: TempDir,
    trace: String,
}

fn container(kind: &str, fields: &str) -> String {
    format!(
        "patch: {{object: {kind}, strategic: {{spec: {{template: {{spec: {{containers: [{{name: app, {fields}}}]}}}}}}}}}}"
    )
}

impl Incident {
    fn new(steps: &[&str]) -> Self {
        Self::of(WEB, steps)
    }

    fn of(setup: &str, steps: &[&str]) -> Self {
        let mut incident = Self { folder: TempDir::new().unwrap(), trace: String::new() };
        let steps = [steps, &["patch: {object: node/node-1, merge: {metadata: {labels: {end: here}}}}"]].concat();
        let steps: String = steps.iter().map(|step| format!("  - wait: 1m\n  - {step}\n")).collect();
        let rules = "
  - {of: deployment/web, name: app, when: {env.configmap/settings/MODE: lvie}, behaviour: crashes}
  - {of: deployment/web, name: app, when: {env.secret/login/PASSWORD: hunter3}, behaviour: crashes}";
        let scenario =
            incident.file("incident.yaml", &format!("name: an incident\ncontainers:{rules}\nsteps:{setup}\n{steps}"));
        incident.trace = incident.file("trace.jsonl", "");
        kreplay(&["test", &scenario, "--trace-out", &incident.trace], "").ok();
        incident
    }

    fn file(&self, name: &str, text: &str) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        path.display().to_string()
    }

    fn without(&self, change: &str) -> Value {
        answer(&[&self.trace, "--without", change])
    }

    fn fixed_by(&self, manifest: &str, more: &[&str]) -> Value {
        answer(&[&[&self.trace, "--apply", &self.file("fix.yaml", manifest)], more].concat())
    }

    fn refusal(&self, arguments: &[&str]) -> String {
        kreplay(&[&["what-if", &self.trace], arguments].concat(), "").refused()
    }
}

fn settings(mode: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: settings}}, data: {{MODE: {mode}}}}}")
}

#[test]
fn a_problem_goes_without_its_cause_or_its_trigger_and_stays_without_anything_else() {
    let label = "patch: {object: deployment/web, merge: {metadata: {labels: {team: shop}}}}";
    let incident = Incident::new(&[BAD_MODE, label, KILL]);
    let answer = incident.without("configmap/settings@00:01");
    assert_eq!((verdicts(&answer), assumptions(&answer)), (vec![format!("gone: {OUTAGE}")], vec![]));
    assert_eq!(verdicts(&incident.without("deployment/web@00:02")), [format!("remaining: {OUTAGE}")]);
    let pod = answer["gone"][0]["triggers"][0]["object"]["name"].as_str().unwrap();
    assert_eq!(verdicts(&incident.without(&format!("pod/{pod}@00:03"))), [format!("gone: {OUTAGE}")]);
    assert_eq!(answer, incident.without("configmap/settings@00:01"));
}

#[test]
fn two_changes_that_were_only_seen_together_get_no_verdict() {
    let rotation = "patch: {object: secret/login, merge: {stringData: {PASSWORD: rotated}}}";
    let incident = Incident::new(&[BAD_MODE, rotation, KILL]);
    for change in ["configmap/settings@00:01", "secret/login@00:02"] {
        assert_eq!(verdicts(&incident.without(change)), [format!("undecided: {OUTAGE}")]);
    }
    let both = answer(&[&incident.trace, "--without", "configmap/settings@00:01", "--without", "secret/login@00:02"]);
    assert_eq!(verdicts(&both), [format!("gone: {OUTAGE}")]);
}

#[test]
fn a_fix_needs_an_assumption_only_if_it_brings_something_new() {
    let incident = Incident::new(&[BAD_MODE, KILL]);
    let back = incident.fixed_by(&settings("live"), &["--at", "00:02:30"]);
    assert_eq!((verdicts(&back), assumptions(&back)), (vec![format!("gone: {OUTAGE}")], vec![]));
    assert!(("2026-01-01T00:02:30".."2026-01-01T00:03:30").contains(&back["gone"][0]["ends"].as_str().unwrap()));
    let onward = incident.fixed_by(&settings("fast"), &[]);
    assert_eq!(verdicts(&onward), [format!("gone: {OUTAGE}")]);
    assert!(
        assumptions(&onward)[0].ends_with("never seen with this env.configmap/settings/MODE, and is assumed to run")
    );
    assert_eq!(verdicts(&incident.fixed_by(&settings("lvie"), &[])), [format!("remaining: {OUTAGE}")]);
}

#[test]
fn a_secret_is_known_again_by_its_value_and_never_shown() {
    let incident = Incident::new(&[BAD_PASSWORD, KILL]);
    let saved = incident.file("saved.yaml", "");
    let fix = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {PASSWORD: hunter2}}";
    let answer = incident.fixed_by(fix, &["--save-scenario", &saved]);
    assert_eq!((verdicts(&answer), assumptions(&answer)), (vec![format!("gone: {OUTAGE}")], vec![]));
    let shown = answer.to_string() + &fs::read_to_string(saved).unwrap();
    assert!(shown.contains("PASSWORD") && !shown.contains("hunter") && !shown.contains("aHVudGVy"), "{shown}");
}

#[test]
fn a_fix_can_bring_a_new_problem() {
    let incident = Incident::new(&[&container("deployment/web", "image: 'web:missing'")]);
    let fix = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: wbe}}}";
    let expected = ["remaining: Deployment default/web could not roll out".into(), format!("new: {OUTAGE}")];
    assert_eq!(verdicts(&incident.fixed_by(fix, &[])), expected);
}

#[test]
fn a_stateful_set_stays_stuck_after_a_revert_until_its_pod_is_deleted() {
    let set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {serviceName: db, replicas: 2, \
               selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: 'db:1'}]}}}}";
    let incident = Incident::of(&format!("\n  - apply: {set}"), &[&container("statefulset/db", "image: 'db:crash'")]);
    let reverted = incident.fixed_by(set, &[]);
    assert_eq!(verdicts(&reverted), ["remaining: StatefulSet default/db lacked pods"]);
    assert!(reverted["remaining"][0]["notes"].to_string().contains("db-1 has to be deleted too"));
    assert_eq!(
        verdicts(&incident.fixed_by(set, &["--delete", "pod/db-1"])),
        ["gone: StatefulSet default/db lacked pods"]
    );
}

#[test]
fn later_changes_keep_only_the_fields_that_they_changed() {
    let bad = container("deployment/web", "image: 'web:missing', readinessProbe: {httpGet: {port: 80}}");
    let tuned = container("deployment/web", "readinessProbe: {periodSeconds: 1}, env: [{name: LOG, value: debug}]");
    let answer = Incident::new(&[&bad, &tuned]).without("deployment/web@00:01");
    assert_eq!(verdicts(&answer), ["gone: Deployment default/web could not roll out"]);
    let [guess, lost] = assumptions(&answer)[..] else { panic!("{answer}") };
    assert!(guess.ends_with("is assumed to run"), "{guess}");
    assert!(lost.ends_with("can no longer be applied to spec.template.spec.containers[app].readinessProbe"), "{lost}");
}

#[test]
fn a_taint_that_is_left_out_does_not_return_with_the_next() {
    let pinned = WEB.replace("          spec:\n", "          spec:\n            tolerations: [{key: b}]\n            nodeSelector: {kubernetes.io/hostname: node-2}\n");
    let taints = |list| format!("patch: {{object: node/node-2, merge: {{spec: {{taints: [{list}]}}}}}}");
    let steps =
        [taints("{key: a, effect: NoSchedule}"), taints("{key: a, effect: NoSchedule}, {key: b, effect: NoSchedule}")];
    let incident = Incident::of(&pinned, &[&steps[0], &steps[1], KILL]);
    assert_eq!(verdicts(&incident.without("node/node-2@00:01")), [format!("gone: {OUTAGE}")]);
    assert_eq!(verdicts(&incident.without("node/node-2@00:02")), [format!("remaining: {OUTAGE}")]);
}

#[test]
fn what_the_change_cannot_bear_on_is_not_simulated() {
    let answer = Incident::new(&["patch: {object: configmap/notes, merge: {data: {ticket: '2'}}}", BAD_MODE, KILL])
        .without("configmap/notes@00:01");
    assert_eq!((verdicts(&answer), answer["unrelated"][0]["summary"].as_str()), (vec![], Some(OUTAGE)));
}

#[test]
fn a_neighbour_in_the_same_namespace_is_not_simulated() {
    // A run that had this pod would have to assume something of its container, which works and then fails.
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: other}, spec: {containers: [{name: app, image: 'a:1'}]}}";
    let steps = [
        &container("deployment/web", "image: 'web:missing'"),
        "world: {exits: {pods: pod/other, code: 1}}",
        "wait: 3m",
    ];
    let incident = Incident::of(&format!("{WEB}\n  - apply: {pod}"), &steps);
    assert!(assumptions(&answer(&[&incident.trace])).concat().contains("Pod default/other both worked and failed"));
    assert_eq!(assumptions(&incident.without("deployment/web@00:01")), [""; 0]);
}

#[test]
fn a_problem_that_no_run_can_have_gets_no_verdict() {
    let status = "patch: {object: website/shop, subresource: status, merge: {status: {conditions: [{type: Ready, status: 'False'}]}}}";
    let site = "\n  - apply: {apiVersion: example.com/v1, kind: Website, metadata: {name: shop}, spec: {title: Open}}";
    let incident = Incident::of(site, &["patch: {object: website/shop, merge: {spec: {title: Shut}}}", status]);
    assert_eq!(
        verdicts(&incident.without("website/shop@00:01")),
        ["unreproduced: Website default/shop reported a failure"]
    );
}

#[test]
fn the_saved_scenario_has_only_what_matters_and_fails_until_it_is_mended() {
    let incident = Incident::new(&[BAD_MODE, "patch: {object: configmap/notes, merge: {data: {ticket: '2'}}}", KILL]);
    let saved = incident.file("saved.yaml", "");
    answer(&[&incident.trace, "--save-scenario", &saved]);
    let text = fs::read_to_string(&saved).unwrap();
    crate::support::assert_snapshot("explain", "what-if-scenario", &text);
    let failed = kreplay(&["test", &saved], "");
    assert!(failed.status == 1 && failed.stdout.contains("does not match"), "{}", failed.stdout);
    kreplay(&["test", &incident.file("mended.yaml", &text.replace("  MODE: lvie", "  MODE: fast"))], "").ok();
}

#[test]
fn bad_questions_are_refused_with_what_to_ask_instead() {
    let incident = Incident::new(&[BAD_MODE, KILL]);
    let change = "00:01:00.000  ConfigMap default/settings was changed (data.MODE: live -> lvie)";
    let invalid = incident
        .file("invalid.yaml", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: -1}}");
    let cases: [(&[&str], &str); 7] = [
        (&["--without", "configmap/setings@00:01"], change),
        (&["--without", "configmap/settings@07:00"], change),
        (&["--without", "configmap/settings"], "write OBJECT@TIME"),
        (&["--at", "00:01"], "--apply"),
        (&["--apply", "absent.yaml"], "absent.yaml"),
        (&["--apply", &invalid], "the cluster would have refused the fix of Deployment default/web"),
        (&["--delete", "service/web", "--at", "07:00"], "is outside the trace"),
    ];
    for (arguments, expected) in cases {
        let message = incident.refusal(arguments);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_kind_that_the_trace_lacks_is_named() {
    let incident = Incident::new(&[BAD_MODE, KILL]);
    let events = fs::read_to_string(&incident.trace).unwrap();
    for (kind, plural) in [("Pod", "pods"), ("ReplicaSet", "replicasets")] {
        let is_kept = |line: &&str| serde_json::from_str::<Value>(line).unwrap()["object"]["kind"] != kind;
        fs::write(&incident.trace, events.lines().filter(is_kept).collect::<Vec<_>>().join("\n")).unwrap();
        let message = incident.refusal(&["--without", "configmap/settings@00:01"]);
        assert!(message.contains(&format!("the trace has no {plural}, which a run needs")), "{message}");
    }
}

#[test]
#[ignore = "builds an example"]
fn sweep_a_users_reconciler_drives_in_place_of_the_recorded_one() {
    let website = |arguments: &[&str]| {
        let output =
            Command::new(env!("CARGO")).args(["run", "-q", "--example", "website", "--"]).args(arguments).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let folder = TempDir::new().unwrap();
    let trace = folder.path().join("trace.jsonl").display().to_string();
    website(&["test", "tests/explain/cases/website-deleted.yaml", "--trace-out", &trace]);
    let answer = website(&["what-if", &trace, "--without", "website/shop@00:01", "-o", "json"]);
    assert_eq!(verdicts(&serde_json::from_str(&answer).unwrap()), ["gone: Pod default/server could not start"]);
}
