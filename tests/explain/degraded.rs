//! No false alarm and no lost incident, in the poorer forms in which people have a recording.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use kreplay::Time;
use serde_json::{Value, json};

use crate::support::samples::lines_of;
use crate::support::{json_lines, unpack};
use crate::{events_of, healthy_recordings, messages, verdict};

const SKEWED_NODE: &str = "node-1";
const SKEW: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug)]
enum Form {
    Watch,
    Audit,
    BothLogs,
    /// The audit log without the status writes of these resources, or of any.
    AuditWithoutStatus(Option<[&'static str; 2]>),
    /// A file of `kubectl get --watch` for each kind, with the clock of one node as this makes it.
    Kubectl(Clock),
}

#[derive(Clone, Copy, Debug)]
enum Clock {
    Right,
    Ahead,
    Behind,
}

const FORMS: [Form; 8] = [
    Form::Watch,
    Form::Audit,
    Form::BothLogs,
    Form::AuditWithoutStatus(Some(["pods", "nodes"])),
    Form::AuditWithoutStatus(None),
    Form::Kubectl(Clock::Right),
    Form::Kubectl(Clock::Ahead),
    Form::Kubectl(Clock::Behind),
];

fn verify_as(form: Form, folder: &Path) -> Value {
    let [watch, audit] = ["watch", "audit"].map(|log| folder.join(format!("{log}.jsonl.zst")).display().to_string());
    match form {
        Form::Watch => verdict(&[&watch], String::new()),
        Form::Audit => verdict(&[&audit], String::new()),
        Form::BothLogs => verdict(&[&watch, &audit], String::new()),
        Form::AuditWithoutStatus(resources) => {
            let is_dropped = |target: &Value| {
                target["subresource"] == "status"
                    && resources.is_none_or(|all| all.iter().any(|one| target["resource"] == *one))
            };
            let entries = json_lines(&unpack(&audit));
            assert!(entries.iter().any(|entry| is_dropped(&entry["objectRef"])));
            verdict(&["-"], lines_of(entries.iter().filter(|entry| !is_dropped(&entry["objectRef"]))))
        }
        Form::Kubectl(clock) => {
            let files = tempfile::tempdir().unwrap();
            for (kind, events) in as_kubectl_prints(events_of(folder), clock) {
                std::fs::write(files.path().join(format!("{kind}.json")), lines_of(&events)).unwrap();
            }
            verdict(&[files.path().to_str().unwrap()], String::new())
        }
    }
}

/// The events by kind, without times, bookmarks or `managedFields`.
fn as_kubectl_prints(events: Vec<Value>, clock: Clock) -> BTreeMap<String, Vec<Value>> {
    let (mut by_kind, mut skewed) = (BTreeMap::<_, Vec<Value>>::new(), 0);
    for mut event in events.into_iter().filter(|event| event["type"] != "BOOKMARK") {
        let mut object = event["object"].take();
        object["metadata"].as_object_mut().unwrap().remove("managedFields");
        skewed += written_by_kubelet(&mut object).into_iter().map(|part| skew(part, clock)).sum::<usize>();
        let kind = object["kind"].as_str().unwrap().to_lowercase();
        by_kind.entry(kind).or_default().push(json!({"type": event["type"], "object": object}));
    }
    assert!(skewed > 0);
    by_kind
}

/// The parts of `object` whose times come from the skewed node's clock.
fn written_by_kubelet(object: &mut Value) -> Vec<&mut Value> {
    let is_named = object["metadata"]["name"] == SKEWED_NODE;
    match object["kind"].as_str().unwrap() {
        "Lease" if is_named => vec![&mut object["spec"]],
        "Node" if is_named => {
            let conditions = object["status"]["conditions"].as_array_mut().into_iter().flatten();
            conditions.filter(|condition| condition["status"] != "Unknown").collect()
        }
        "Pod" if object["spec"]["nodeName"] == SKEWED_NODE => {
            let is_kubelets =
                |condition: &&mut Value| condition["type"] != "PodScheduled" && condition["type"] != "DisruptionTarget";
            let mut parts = Vec::new();
            for (field, value) in object["status"].as_object_mut().unwrap() {
                if field == "conditions" {
                    parts.extend(value.as_array_mut().unwrap().iter_mut().filter(is_kubelets));
                } else {
                    parts.push(value);
                }
            }
            parts
        }
        "Event" if object["source"]["host"] == SKEWED_NODE => {
            let fields = object.as_object_mut().unwrap().iter_mut();
            fields.filter(|(field, _)| field.ends_with("Timestamp")).map(|(_, value)| value).collect()
        }
        _ => Vec::new(),
    }
}

/// Moves every time in `value`, and returns how many there are.
fn skew(value: &mut Value, clock: Clock) -> usize {
    match value {
        Value::Array(items) => items.iter_mut().map(|item| skew(item, clock)).sum(),
        Value::Object(fields) => fields.values_mut().map(|field| skew(field, clock)).sum(),
        _ => {
            let Some(time) = value.as_str().and_then(|text| text.parse::<Time>().ok()) else { return 0 };
            *value = json!(match clock {
                Clock::Right => time,
                Clock::Ahead => time + SKEW,
                Clock::Behind => time - SKEW,
            });
            1
        }
    }
}

fn assert_no_finding(folders: &[PathBuf]) {
    let mut alarms = Vec::new();
    for (folder, form) in folders.iter().flat_map(|folder| FORMS.map(|form| (folder, form))) {
        let verdict = verify_as(form, folder);
        let findings = messages(&verdict["findings"]);
        alarms.extend(findings.iter().take(3).map(|alarm| format!("{} {form:?}: {alarm}", folder.display())));
        let checked = verdict["reconcilers"].as_array().unwrap().iter().filter(|one| one["mode"] == "shadows");
        assert!(checked.count() > 0, "{} {form:?}: nothing was checked", folder.display());
    }
    assert!(alarms.is_empty(), "{}", alarms.join("\n"));
}

/// Asserts that each form that shows when the controller manager froze gives a finding of that time.
fn assert_incident(folder: &Path, frozen: &str, resumed: &str) {
    let marks = std::fs::read_to_string(folder.join("marks.txt")).unwrap();
    let [from, until] = [frozen, resumed].map(|mark| -> Time {
        marks.lines().find(|line| line.ends_with(mark)).unwrap().split(' ').next().unwrap().parse().unwrap()
    });
    for form in [Form::Watch, Form::Audit, Form::BothLogs, Form::Kubectl(Clock::Right)] {
        let verdict = verify_as(form, folder);
        let is_in_freeze = |finding: &Value| {
            let began: Time = finding["from"].as_str().unwrap().parse().unwrap();
            (from.whole_seconds() - Duration::from_secs(1)..until).contains(&began)
        };
        let findings = verdict["findings"].as_array().unwrap();
        assert!(
            !findings.is_empty() && findings.iter().all(is_in_freeze),
            "{} {form:?}: {findings:#?}",
            folder.display()
        );
    }
}

fn shared_incident(name: &str) -> PathBuf {
    Path::new("../shared/incidents").join(name)
}

#[test]
fn a_rollout_gives_no_finding_in_any_form() {
    assert_no_finding(&["recordings/rollout".into()]);
}

#[test]
#[ignore = "slow"]
fn no_healthy_recording_gives_a_finding_in_any_form() {
    assert_no_finding(&healthy_recordings());
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_incident_with_healthy_controllers_gives_no_finding_in_any_form() {
    assert_no_finding(&["faults", "life", "evictions", "mended"].map(shared_incident));
}

#[test]
fn the_stalled_recordings_give_their_incidents() {
    for name in ["stalled-controllers", "stalled-managed"] {
        assert_incident(&Path::new("recordings").join(name), "freeze", "resume");
    }
}
