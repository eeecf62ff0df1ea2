//! Holds pods to the Pod Security Standard that their namespace's labels name, and warns of workloads that break it.

mod baseline;
mod restricted;
mod standard;

use serde_json::Value;
use standard::{Level, Standard, Violation};

use super::{Attempt, Plugin};
use crate::api::{Refusal, Request};
use crate::kinds::{self, FieldErrors};
use crate::object::tree::Tree;
use crate::object::{Kind, Labels, Map, Object};
use crate::store::Query;

const LABEL_PREFIX: &str = "pod-security.kubernetes.io/";

const WORKLOADS: [Kind; 7] = [
    Kind::DEPLOYMENT,
    Kind::REPLICA_SET,
    Kind::REPLICATION_CONTROLLER,
    Kind::STATEFUL_SET,
    Kind::DAEMON_SET,
    Kind::JOB,
    Kind::CRON_JOB,
];

pub(super) struct PodSecurity;

impl Plugin for PodSecurity {
    fn validate(&self, request: &Request<'_>, attempt: &mut Attempt<'_>) -> Result<(), Refusal> {
        let kind = attempt.key.kind();
        let Some((object, tree)) = attempt.writes(kind) else { return Ok(()) };
        if kind == Kind::NAMESPACE {
            return check_namespace(request, object, attempt.old.map(|(old, _)| old));
        }
        // A pod that runs already may be labelled and released. Only a new image is a new workload.
        let is_new_pod = kind == Kind::POD && attempt.old.is_none_or(|(_, was)| !images(was).eq(images(tree)));
        let Some(namespace) = (is_new_pod || WORKLOADS.contains(&kind)).then(|| request.namespace()).flatten() else {
            return Ok(());
        };
        let pod = tree.at(kinds::of(kind).pod_template());
        let enforced = enforced(namespace.labels());
        if is_new_pod && let Some(why) = enforced.verdict(pod) {
            return Err(attempt.forbidden(format!("violates PodSecurity {why}")));
        }
        if let Some(why) = warned_of(namespace.labels(), enforced).verdict(pod) {
            request.warnings.add(format!("would violate PodSecurity {why}"));
        }
        Ok(())
    }
}

fn images(pod: &Value) -> impl Iterator<Item = &Value> {
    standard::containers(pod).map(|container| &container["image"])
}

fn label<'a>(labels: &'a Labels, name: &str) -> Option<&'a str> {
    labels.iter().find(|(key, _)| key.strip_prefix(LABEL_PREFIX) == Some(name)).map(|(_, value)| value)
}

/// A level that cannot be read is the strictest.
fn enforced(labels: &Labels) -> Standard {
    let level = label(labels, "enforce").map_or(Level::Privileged, |it| Level::named(it).unwrap_or(Level::Restricted));
    Standard { level, minor: label(labels, "enforce-version").and_then(standard::minor_of).flatten() }
}

/// Without a label of its own, it is what is `enforced`.
fn warned_of(labels: &Labels, enforced: Standard) -> Standard {
    let own = |name| Standard { level: Level::named(name).unwrap_or(Level::Privileged), minor: None };
    let standard = label(labels, "warn").map_or(enforced, own);
    Standard { minor: label(labels, "warn-version").and_then(standard::minor_of).unwrap_or(standard.minor), ..standard }
}

fn check_namespace(request: &Request<'_>, namespace: &Object, before: Option<&Object>) -> Result<(), Refusal> {
    let mut errors = FieldErrors::default();
    let is_new = |(key, value): &(&str, &str)| before.is_none_or(|before| before.labels().get(key) != Some(value));
    for (key, value) in namespace.labels().iter().filter(is_new) {
        let rule = match key.strip_prefix(LABEL_PREFIX) {
            Some("enforce" | "audit" | "warn") if Level::named(value).is_none() => {
                "must be one of privileged, baseline, restricted"
            }
            Some("enforce-version" | "audit-version" | "warn-version") if standard::minor_of(value).is_none() => {
                r#"must be "latest" or "v1.x""#
            }
            _ => continue,
        };
        errors.invalid(format_args!("metadata.labels[{key}]"), value, rule);
    }
    errors.into_result(namespace.key())?;

    let standard = enforced(namespace.labels());
    let is_stricter = |was: Standard| standard.level > was.level || standard.minor != was.minor;
    if before.is_some_and(|before| is_stricter(enforced(before.labels()))) {
        warn_of_existing_pods(request, namespace.name(), standard);
    }
    Ok(())
}

fn warn_of_existing_pods(request: &Request<'_>, namespace: &str, standard: Standard) {
    let mut by_reasons: Map<String, Vec<&str>> = Map::default();
    for pod in request.select(Kind::POD, Query::InNamespace(namespace)) {
        let reasons: Vec<&str> = standard.violations(&pod.tree()).iter().map(|it: &Violation| it.reason).collect();
        if !reasons.is_empty() {
            by_reasons.entry(reasons.join(", ")).or_default().push(pod.name());
        }
    }
    for (reasons, pods) in by_reasons {
        let heading = format!("existing pods in namespace {namespace:?} violate the new PodSecurity enforce level");
        request.warnings.add(format!("{heading} \"{standard}\""));
        request.warnings.add(match pods.len() - 1 {
            0 => format!("{}: {reasons}", pods[0]),
            1 => format!("{} (and 1 other pod): {reasons}", pods[0]),
            others => format!("{} (and {others} other pods): {reasons}", pods[0]),
        });
    }
}
