//! The checks that the restricted level adds, which make a pod give up what it does not need.

use std::collections::BTreeSet;

use serde_json::Value;

use super::baseline::{added_capabilities, unconfined_seccomp};
use super::standard::{Check, Subject, Violation, named, plural, violation};
use crate::object::tree::Tree;

/// In the order of the real server's messages.
pub(super) const CHECKS: [Check; 6] = [escalation, capabilities, volume_types, non_root, root_user, seccomp];

const VOLUME_TYPES: [&str; 9] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

/// Whether a check applies that came with this release, and that means nothing on Windows.
fn on_linux_since(subject: &Subject<'_>, minor: u32) -> Option<()> {
    let is_exempt = subject.since(25) && subject.pod.text("/spec/os/name") == "windows";
    (subject.since(minor) && !is_exempt).then_some(())
}

fn escalation(subject: &Subject<'_>) -> Option<Violation> {
    on_linux_since(subject, 8)?;
    let who =
        subject.containers_with(|it| (it.at("/securityContext/allowPrivilegeEscalation") != false).then_some(""))?;
    let detail = format!("{who} must set securityContext.allowPrivilegeEscalation=false");
    violation("allowPrivilegeEscalation != false", detail)
}

fn capabilities(subject: &Subject<'_>) -> Option<Violation> {
    on_linux_since(subject, 22)?;
    let drops_all =
        |container: &Value| container.items("/securityContext/capabilities/drop").iter().any(|it| it == "ALL");
    let keepers = subject.containers_with(|container| (!drops_all(container)).then_some(""));
    let kept = keepers.map(|who| format!(r#"{who} must set securityContext.capabilities.drop=["ALL"]"#));
    let details: Vec<String> = kept.into_iter().chain(added_capabilities(subject, &["NET_BIND_SERVICE"])).collect();
    violation("unrestricted capabilities", details.join("; ")).filter(|_| !details.is_empty())
}

fn volume_types(subject: &Subject<'_>) -> Option<Violation> {
    let (mut names, mut types) = (Vec::new(), BTreeSet::new());
    for volume in subject.pod.items("/spec/volumes") {
        let mut fields = volume.as_object().into_iter().flatten().map(|(field, _)| field.as_str());
        if let Some(source) = fields.find(|field| *field != "name" && !VOLUME_TYPES.contains(field)) {
            names.push(volume.text("/name"));
            types.insert(source);
        }
    }
    let (uses, types) = (plural(names.len(), "uses", "use"), named("restricted volume type", &Vec::from_iter(types)));
    violation("restricted volume types", format!("{} {uses} {types}", named("volume", &names)))
        .filter(|_| !names.is_empty())
}

fn non_root(subject: &Subject<'_>) -> Option<Violation> {
    let detail = match subject.setters("/runAsNonRoot", |it| it == false) {
        Some(who) => format!("{who} must not set securityContext.runAsNonRoot=false"),
        None => format!("pod or {} must set securityContext.runAsNonRoot=true", subject.without("/runAsNonRoot")?),
    };
    violation("runAsNonRoot != true", detail)
}

fn root_user(subject: &Subject<'_>) -> Option<Violation> {
    let who = subject.setters("/runAsUser", |it| it == 0).filter(|_| subject.since(23))?;
    violation("runAsUser=0", format!("{who} must not set runAsUser=0"))
}

fn seccomp(subject: &Subject<'_>) -> Option<Violation> {
    on_linux_since(subject, 19)?;
    unconfined_seccomp(subject).or_else(|| {
        let who = subject.without("/seccompProfile")?;
        let detail =
            format!(r#"pod or {who} must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost""#);
        violation("seccompProfile", detail)
    })
}
