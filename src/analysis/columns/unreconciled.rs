//! The columns of built-in kinds that no reconciler reads, and that so have no view.

use serde_json::Value;

use super::{Cells, NONE, UNSET, age, listed};
use crate::object::tree::Tree;
use crate::object::{Kind, Object, Time};

pub(super) fn cells(object: &Object, now: Time) -> Cells {
    let of_tree = match object.kind() {
        Kind::STATEFUL_SET => stateful_set,
        Kind::DAEMON_SET => daemon_set,
        Kind::JOB => job,
        Kind::CRON_JOB => cron_job,
        Kind::EVENT => event,
        Kind::SECRET => secret,
        Kind::INGRESS => ingress,
        Kind::PERSISTENT_VOLUME_CLAIM => claim,
        _ => return Vec::new(),
    };
    of_tree(&object.tree(), now)
}

fn number(tree: &Value, path: &str) -> String {
    tree.at(path).as_i64().unwrap_or(0).to_string()
}

fn text_or(tree: &Value, path: &str, missing: &str) -> String {
    tree.at(path).as_str().unwrap_or(missing).into()
}

fn stateful_set(set: &Value, _now: Time) -> Cells {
    vec![("READY", format!("{}/{}", number(set, "/status/readyReplicas"), number(set, "/spec/replicas")))]
}

fn daemon_set(set: &Value, _now: Time) -> Cells {
    let counts = [
        ("DESIRED", "/status/desiredNumberScheduled"),
        ("CURRENT", "/status/currentNumberScheduled"),
        ("READY", "/status/numberReady"),
        ("UP-TO-DATE", "/status/updatedNumberScheduled"),
        ("AVAILABLE", "/status/numberAvailable"),
    ];
    let labels = set.at("/spec/template/spec/nodeSelector").as_object().into_iter().flatten();
    let selector = listed(labels.map(|(key, value)| format!("{key}={}", value.text(""))), usize::MAX, NONE);
    counts
        .map(|(heading, path)| (heading, number(set, path)))
        .into_iter()
        .chain([("NODE SELECTOR", selector)])
        .collect()
}

fn job(job: &Value, now: Time) -> Cells {
    let holds = |r#type: &&str| {
        job.items("/status/conditions")
            .iter()
            .any(|condition| condition["type"] == *r#type && condition["status"] == "True")
    };
    let terminating = job.at("/metadata/deletionTimestamp").is_string().then_some("Terminating");
    let ended = ["Complete", "Failed"].into_iter().find(holds);
    let status = ended.or(terminating).or(["Suspended", "FailureTarget", "SuccessCriteriaMet"].into_iter().find(holds));
    let time = |path| job.text(path).parse::<Time>().ok();
    let duration =
        time("/status/startTime").map(|start| age(Some(start), time("/status/completionTime").unwrap_or(now)));
    let wanted = job.at("/spec/completions").as_i64().unwrap_or(1);
    vec![
        ("STATUS", status.unwrap_or("Running").into()),
        ("COMPLETIONS", format!("{}/{wanted}", number(job, "/status/succeeded"))),
        ("DURATION", duration.unwrap_or_default()),
    ]
}

fn cron_job(job: &Value, now: Time) -> Cells {
    let last = job.text("/status/lastScheduleTime").parse().map_or(NONE.into(), |time| age(Some(time), now));
    vec![
        ("SCHEDULE", job.text("/spec/schedule").into()),
        ("TIMEZONE", text_or(job, "/spec/timeZone", NONE)),
        ("SUSPEND", if job.at("/spec/suspend") == true { "True" } else { "False" }.into()),
        ("ACTIVE", job.items("/status/active").len().to_string()),
        ("LAST SCHEDULE", last),
    ]
}

fn event(event: &Value, _now: Time) -> Cells {
    let subject =
        format!("{}/{}", event.text("/involvedObject/kind").to_lowercase(), event.text("/involvedObject/name"));
    let text = |path| event.text(path).to_owned();
    vec![("TYPE", text("/type")), ("REASON", text("/reason")), ("OBJECT", subject), ("MESSAGE", text("/message"))]
}

fn secret(secret: &Value, _now: Time) -> Cells {
    vec![
        ("TYPE", secret.text("/type").into()),
        ("DATA", secret["data"].as_object().map_or(0, |data| data.len()).to_string()),
    ]
}

fn ingress(ingress: &Value, _now: Time) -> Cells {
    let hosts = ingress.items("/spec/rules").iter().filter_map(|rule| rule["host"].as_str());
    let addresses = ingress.items("/status/loadBalancer/ingress").iter();
    vec![
        ("CLASS", text_or(ingress, "/spec/ingressClassName", NONE)),
        ("HOSTS", listed(hosts, 3, "*")),
        ("ADDRESS", listed(addresses.map(|entry| text_or(entry, "/ip", entry.text("/hostname"))), usize::MAX, "")),
        ("PORTS", if ingress.items("/spec/tls").is_empty() { "80" } else { "80, 443" }.into()),
    ]
}

fn claim(claim: &Value, _now: Time) -> Cells {
    let is_terminating = claim.at("/metadata/deletionTimestamp").is_string();
    let modes =
        [("ReadWriteOnce", "RWO"), ("ReadOnlyMany", "ROX"), ("ReadWriteMany", "RWX"), ("ReadWriteOncePod", "RWOP")];
    let modes =
        modes.into_iter().filter(|(mode, _)| claim.items("/status/accessModes").iter().any(|held| held == mode));
    vec![
        ("STATUS", if is_terminating { "Terminating" } else { claim.text("/status/phase") }.into()),
        ("VOLUME", claim.text("/spec/volumeName").into()),
        ("CAPACITY", claim.text("/status/capacity/storage").into()),
        ("ACCESS MODES", listed(modes.map(|(_, short)| short), usize::MAX, "")),
        ("STORAGECLASS", claim.text("/spec/storageClassName").into()),
        ("VOLUMEATTRIBUTESCLASS", text_or(claim, "/spec/volumeAttributesClassName", UNSET)),
    ]
}
