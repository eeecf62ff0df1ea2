//! Audit logs inside other programs' records. The shapes are written from memory of those programs.

use serde_json::{Value, json};

use crate::samples::*;
use crate::support::kreplay;
use crate::{Scratch, assert_says, events, findings, objects, trace, verify};

fn each(wrap: impl Fn(&Value) -> String) -> String {
    audit_entries().iter().map(|entry| wrap(entry) + "\n").collect()
}

fn all(wrap: impl Fn(&Value) -> Value) -> Vec<Value> {
    audit_entries().iter().map(wrap).collect()
}

fn docker(text: &str) -> String {
    json!({"log": text, "stream": "stdout", "time": time(0)}).to_string()
}

#[test]
fn an_entry_is_found_after_a_prefix_or_inside_a_record() {
    let stamp = time(0);
    let row = |entry: &Value| vec![stamp.clone(), "cp1".into(), entry.to_string()];
    let forms = [
        ("docker", each(|entry| docker(&format!("{entry}\n")))),
        ("containerd", each(|entry| format!("{stamp} stdout F {entry}"))),
        ("syslog", each(|entry| format!("Mar  1 10:00:00 cp1 cron: {{\"a\":1}}\nMar  1 10:00:00 cp1 api[8]: {entry}"))),
        ("fluentd", each(|entry| format!("{stamp}\tkube.audit\t{entry}"))),
        ("fluent bit", each(|entry| format!("kube.audit: [1772359200.5, {entry}]"))),
        ("fluent bit json", each(|entry| json!({"date": 1.5, "log": entry.to_string()}).to_string())),
        ("logcli", each(|entry| format!("{stamp} {{job=\"audit\"}} {entry}"))),
        ("loki", json!({"data": {"result": [{"values": all(|entry| json!(["1", entry.to_string()]))}]}}).to_string()),
        ("loki of docker", each(|entry| json!({"line": docker(&entry.to_string())}).to_string())),
        ("splunk", each(|entry| json!({"result": {"_raw": entry.to_string(), "auditID": entry["auditID"]}}).to_string())),
        ("flattened", each(|entry| json!({"auditID": "x", "verb": "create", "_raw": entry.to_string()}).to_string())),
        ("splunk csv", csv([vec!["_time".into(), "host".into(), "_raw".into()]].into_iter().chain(audit_entries().iter().map(row)))),
        ("elasticsearch", format!("{:#}", json!({"hits": {"hits": all(|entry| json!({"_source": entry}))}}))),
        ("datadog", json!({"data": all(|entry| json!({"type": "log", "attributes": {"message": entry.to_string(), "attributes": entry}}))}).to_string()),
        ("oc adm node-logs", each(|entry| format!("ip-10-0-1-2.ec2.internal {entry}"))),
        ("grep", each(|entry| format!("audit-1.log:12:{entry}\n--"))),
        ("floats", lines(&audit_entries()).replace(":30}", ":30.0}").replace(":200}", ":200.0}")),
    ];
    let plain = events(&trace(lines(&audit_entries())));
    for (name, form) in forms {
        assert_eq!(events(&trace(form.clone())), plain, "{name}");
        assert_eq!(events(&trace(format!("\u{feff}{}", form.replace('\n', "\r\n")))), plain, "{name} from Windows");
    }
}

#[test]
fn a_line_that_a_container_runtime_cut_into_pieces_is_joined() {
    let large = with(pod("a", 1), json!({"metadata": {"annotations": {"padding": "x".repeat(40_000)}}}));
    let line = lines(&[answered(1, "create", "pods", large.clone())]);
    let pieces = || line.as_bytes().chunks(16 << 10).map(|piece| str::from_utf8(piece).unwrap());
    let cri = |piece: &str| match piece.strip_suffix('\n') {
        Some(last) => format!("{} stdout F {last}\n", time(0)),
        None => format!("{0} stdout P {piece}\n{0} stderr F I0301 some other line\n", time(0)),
    };
    for form in [pieces().map(|piece| docker(piece) + "\n").collect::<String>(), pieces().map(cri).collect()] {
        assert_eq!(objects(&trace(form))["Pod shop/a"], large);
    }
}

#[test]
#[ignore = "slow without optimisation"]
fn a_batch_may_be_larger_than_any_one_document() {
    let padding = json!({"metadata": {"annotations": {"padding": "x".repeat(1 << 20)}}});
    let created =
        |number: u32| answered(number, "create", "pods", with(pod(&format!("p{number}"), 1), padding.clone()));
    let values: Vec<Value> = (0..40).map(|number| json!(["1", created(number).to_string()])).collect();
    assert_eq!(
        objects(&trace(json!({"data": {"result": [{"values": values}]}, "status": "success"}).to_string())).len(),
        40
    );
}

#[test]
fn an_entry_that_was_cut_on_its_way_is_damage() {
    let cut = |entry: &Value| {
        entry.to_string()[..if entry["verb"] == "patch" { 150 } else { entry.to_string().len() }].to_owned()
    };
    for form in
        [each(|entry| format!("host api: {}", cut(entry))), each(|entry| json!({"message": cut(entry)}).to_string())]
    {
        assert_says(&kreplay(&["replay", "-"], &*form).refused(), "standard input:2:");
        assert_says(&kreplay(&["replay", "-", "--skip-bad"], form).ok(), "skipped 1 damaged event");
    }
}

#[test]
fn altered_keys_are_restored_with_a_warning() {
    let labelled = with(pod("a", 1), json!({"metadata": {"labels": {"app.kubernetes.io/part_of": "shop"}}}));
    let log =
        lines(&[answered(1, "create", "pods", labelled.clone())]).replace("app.kubernetes.io", "app_kubernetes_io");
    assert_eq!(objects(&trace(&*log))["Pod shop/a"], labelled);
    assert_says(&kreplay(&["replay", "-"], log).stderr, "standard input:1: a log shipper has altered the keys");
}

#[test]
fn a_body_that_cannot_be_read_gets_a_warning() {
    let created = answered(1, "create", "pods", pod("a", 1));
    for body in [json!("skipped-too-big-size-object"), json!({"metadata.name": "a"})] {
        let run = kreplay(&["replay", "-"], lines(&[created.clone(), answered(2, "update", "pods/a", body)]));
        assert_says(&run.stderr, "the body of the write to Pod shop/a at 2026-03-01T10:00:02Z cannot be read");
    }
    let quoted = answered(1, "create", "pods", pod("a", 1).to_string().into());
    assert_eq!(events(&trace(lines(&[quoted]))), events(&trace(lines(&[created]))));
}

#[test]
fn a_named_file_with_nothing_to_read_is_refused_beside_a_good_baseline() {
    let scratch = Scratch::new();
    let baseline = scratch.file("cluster.json", list(&[pod("a", 1)]).to_string());
    for text in
        ["", "Mar  1 10:00:00 cp1 api[8]: started\n", "{\"events\":[]}", "{\"log\":\"started\"}\n", "{\"kind\":\"Ev"]
    {
        let refusal = kreplay(&["verify", &scratch.file("audit.log", text), "--baseline", &baseline], "").refused();
        assert_says(&refusal, "audit.log: holds no events, no objects and no audit entry");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_shipped_log_gives_the_findings_of_the_plain_one() {
    let (plain, _) = verify(&["recordings/stalled-controllers/audit.jsonl.zst"], "");
    assert_ne!(findings(&plain), [""; 0]);
    for file in std::fs::read_dir("../shared/cases/shipped").unwrap() {
        let path = file.unwrap().path().display().to_string();
        let (verdict, warnings) = verify(&[&path], "");
        assert_eq!(findings(&verdict), findings(&plain), "{path}");
        assert_eq!(warnings.contains("altered the keys"), path.contains("dedotted"), "{warnings}");
    }
}
