//! The clouds' exports. These inputs are built from their documentation; `public.rs` has real ones.

use serde_json::{Value, json};

use crate::samples::*;
use crate::support::kreplay;
use crate::{assert_says, events, story, trace};

fn each(wrap: impl Fn(&Value) -> Value) -> Vec<Value> {
    audit_entries().iter().rev().map(wrap).collect()
}

#[track_caller]
fn assert_read_as_plain(export: impl Into<Vec<u8>>) {
    assert_eq!(events(&trace(export)), events(&trace(lines(&audit_entries()))));
}

#[test]
fn eks() {
    let mut rows =
        each(|entry| json!({"logStreamName": "kube-apiserver-audit-1", "timestamp": 1, "message": entry.to_string()}));
    rows.insert(0, json!({"logStreamName": "authenticator-1", "message": "time=1 msg=\"access granted\""}));
    assert_read_as_plain(format!("{:#}", json!({"events": rows, "searchedLogStreams": []})));

    let control =
        json!({"messageType": "CONTROL_MESSAGE", "logEvents": [{"id": "", "message": "CWL CONTROL MESSAGE"}]});
    assert_read_as_plain([gzip(control.to_string()), gzip(json!({"logEvents": rows}).to_string())].concat());

    let results =
        each(|entry| json!([{"field": "@timestamp", "value": "1"}, {"field": "@message", "value": entry.to_string()}]));
    assert_read_as_plain(format!("{:#}", json!({"results": results, "status": "Complete"})));
    assert_read_as_plain(json!(each(|entry| json!({"@timestamp": "1", "@message": entry}))).to_string());
    assert_read_as_plain(insights_csv());
    assert_read_as_plain(insights_csv().replace(",@message", "; @Message").replace(".000,", ".000;"));
    assert_read_as_plain(gzip(
        each(Value::clone).iter().map(|entry| format!("{} {entry}\n", time(0))).collect::<String>(),
    ));
}

#[test]
fn a_pipeline_may_change_the_type_of_the_status() {
    for code in ["403.0", "\"403\""] {
        assert_read_as_plain(lines(&audit_entries()).replace("403", code));
    }
}

#[test]
fn gke() {
    let mut entries = each(cloud_logging);
    entries.push(json!({"insertId": "1", "protoPayload": {"serviceName": "container.googleapis.com"}}));
    assert_read_as_plain(format!("{:#}", json!(entries)));
    assert_read_as_plain(lines(&entries).replace(":30}", ":30.0}"));
    assert_read_as_plain(yaml(&entries));
}

#[test]
fn gke_marks_dry_runs_and_truncated_entries_with_labels() {
    let labelled = |second, label: &str| {
        with(cloud_logging(&answered(second, "update", "pods/a", pod("a", second))), json!({"labels": {label: "true"}}))
    };
    let entries = [labelled(1, "other"), labelled(2, "command.gke.io/dryRun"), labelled(3, "audit.k8s.io/truncated")];
    assert_eq!(story(&trace(lines(&entries))), ["modified Pod shop/a", "unknown Pod shop/a"]);
}

#[test]
fn an_export_of_several_clusters_names_them() {
    let created = cloud_logging(&audit_entries()[0]);
    let elsewhere = with(created.clone(), json!({"resource": {"labels": {"cluster_name": "test"}}}));
    assert_eq!(story(&trace(lines(&[created, elsewhere]))), ["added Pod prod:shop/a", "added Pod test:shop/a"]);
}

#[test]
fn aks() {
    let records =
        each(|entry| json!({"category": "kube-audit", "resourceId": "/A/B", "properties": {"log": entry.to_string()}}));
    assert_read_as_plain(lines(&records));
    assert_read_as_plain(json!({"records": records}).to_string());

    let rows = each(|entry| {
        json!({
            "AuditId": entry["auditID"],
            "Stage": entry["stage"],
            "Verb": entry["verb"],
            "RequestUri": entry["requestURI"],
            "User": entry["user"],
            "UserAgent": entry["userAgent"],
            "ObjectRef": entry["objectRef"],
            "ResponseStatus": entry["responseStatus"],
            "RequestObject": entry["requestObject"],
            "ResponseObject": entry.get("responseObject").unwrap_or(&json!("skipped-too-big-size-object")),
            "StageReceivedTime": entry["stageTimestamp"],
        })
    });
    assert_read_as_plain(json!(rows).to_string());

    let header = rows[0].as_object().unwrap().keys().cloned().collect();
    let cell = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    let cells = rows.iter().map(|row| row.as_object().unwrap().values().map(cell).collect());
    let table = csv([header].into_iter().chain(cells));
    assert_read_as_plain(&*table);
    assert_read_as_plain(format!("```\n{}```\n", table.replace("AuditId", "AUDITID").replace("Verb", "verb")));
    let altered = table.replacen("ResponseComplete", "responsecomplete", 1);
    assert_says(&kreplay(&["replay", "-"], altered).refused(), "`responsecomplete` is no stage");
}
