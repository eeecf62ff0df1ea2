//! On recordings of real nodes.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::{answer, assumptions, verdicts};
use crate::support::{folders_in, kreplay};

const EVERYDAY: &str = "incidents/everyday-faults/audit.jsonl.zst";

/// Some of the same histories, staged without their causes:
/// `everyday-faults checkout signing wallet encoder models history support`.
const WITHOUT_CAUSES: &str = "tests/explain/cases/without-causes";

fn problems(arguments: &[&str]) -> Vec<Value> {
    let verdict: Value =
        serde_json::from_str(&kreplay(&[&["verify", "-o", "json"], arguments].concat(), "").ok()).unwrap();
    verdict["problems"].as_array().unwrap().clone()
}

#[test]
fn each_cause_is_confirmed_and_real_nodes_agree() {
    let confirmed = problems(&[EVERYDAY, "--confirm"]);
    for problem in &confirmed {
        assert_eq!(problem["cause"]["basis"], "confirmed", "{}: {}", problem["summary"], problem["whatIf"]);
    }
    let staged: Vec<Value> =
        serde_json::from_str(&fs::read_to_string(format!("{WITHOUT_CAUSES}/truth.json")).unwrap()).unwrap();
    assert!(staged.len() >= 5);
    for row in staged {
        let hurts = |problem: &Value| {
            problem["affected"].as_array().unwrap().iter().any(|it| it["namespace"] == row["namespace"])
        };
        assert!(confirmed.iter().any(hurts), "{row}");
    }
    assert_eq!(problems(&[&format!("{WITHOUT_CAUSES}/audit.jsonl.zst")]), [] as [Value; 0]);
}

#[test]
fn a_harmless_change_beside_the_cause_is_cleared() {
    let answer = answer(&[EVERYDAY, "-n", "gateway", "--without", "configmap/flags@12:53:40"]);
    assert_eq!(verdicts(&answer), ["remaining: Service gateway/web served nothing"]);
    assert_eq!(assumptions(&answer), [""; 0]);
}

#[test]
fn a_permission_that_is_given_back_at_the_end_ends_the_refusals() {
    let folder = TempDir::new().unwrap();
    let fix = folder.path().join("role.yaml");
    let rule = "{apiGroups: [''], resources: [configmaps], verbs: [patch]}";
    fs::write(
        &fix,
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: publisher}}, rules: [{rule}]}}"
        ),
    )
    .unwrap();
    let answer = answer(&[EVERYDAY, "--apply", fix.to_str().unwrap()]);
    assert_eq!(verdicts(&answer), ["gone: ServiceAccount rates/publisher kept getting 403"]);
}

#[test]
fn a_stop_is_reproduced_and_is_no_change_to_leave_out() {
    let trace = "tests/explain/control-plane/audit.jsonl.zst";
    let verdicts = verdicts(&answer(&[trace]));
    assert!(verdicts.contains(&"remaining: no pod was scheduled".into()), "{verdicts:?}");
    let text = kreplay(&["verify", trace, "--confirm"], "").stdout;
    assert!(text.contains("not tested: a part that stopped is no change to leave out"), "{text}");
}

#[test]
#[ignore = "takes a quarter of an hour, and needs ../shared"]
fn sweep_every_staged_fault_gets_the_right_verdicts() {
    let folders = ["incidents", "../shared/incidents"].map(|folder| folders_in(Path::new(folder))).concat();
    assert!(
        Command::new("incidents/score.py").arg(env!("CARGO_BIN_EXE_kreplay")).args(folders).status().unwrap().success()
    );
}
