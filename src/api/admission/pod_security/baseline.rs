//! The checks of the baseline level, which keep a pod from reaching its node.

use serde_json::Value;

use super::standard::{Check, Offenders, Subject, Violation, containers, named, plural, violation};
use crate::object::tree::Tree;

/// In the order of the real server's messages.
pub(super) const CHECKS: [Check; 12] = [
    app_armor,
    capabilities,
    host_namespaces,
    host_paths,
    host_ports,
    probe_hosts,
    privileged,
    proc_mount,
    se_linux,
    seccomp,
    sysctls,
    host_process,
];

const DEFAULT_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// Each with the release that first allowed it.
const SAFE_SYSCTLS: [(&str, u32); 12] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
];

const SE_LINUX_TYPES: [(&str, u32); 5] =
    [("", 0), ("container_t", 0), ("container_init_t", 0), ("container_kvm_t", 0), ("container_engine_t", 31)];

fn is_unconfined(profile_type: &Value) -> bool {
    profile_type != "RuntimeDefault" && profile_type != "Localhost"
}

fn app_armor(subject: &Subject<'_>) -> Option<Violation> {
    let is_forbidden = |(key, profile): &(&String, &Value)| {
        key.starts_with("container.apparmor.security.beta.kubernetes.io/")
            && !["", "runtime/default"].contains(&profile.text(""))
            && !profile.text("").starts_with("localhost/")
    };
    let annotations = subject.pod["metadata"]["annotations"].as_object().into_iter().flatten().filter(is_forbidden);
    let annotations: Vec<String> = annotations.map(|(key, profile)| format!("\"{key}={profile}\"")).collect();
    let fields = subject.setters("/appArmorProfile/type", is_unconfined);
    let of_annotations =
        (!annotations.is_empty()).then(|| plural(annotations.len(), "annotation", "annotations").into());
    let who: Vec<String> = fields.iter().map(Offenders::to_string).chain(of_annotations).collect();
    let values: Vec<String> = fields.into_iter().flat_map(|it| it.values).chain(annotations).collect();
    let (count, noun) = (values.len(), plural(values.len(), "type", "types"));
    let detail = format!("{} must not set AppArmor profile {noun} to {}", who.join(" and "), values.join(", "));
    violation(plural(count, "forbidden AppArmor profile", "forbidden AppArmor profiles"), detail).filter(|_| count > 0)
}

fn capabilities(subject: &Subject<'_>) -> Option<Violation> {
    let detail = added_capabilities(subject, &DEFAULT_CAPABILITIES).filter(|_| !subject.is_restricted_since(22))?;
    violation("non-default capabilities", detail)
}

pub(super) fn added_capabilities(subject: &Subject<'_>, allowed: &[&str]) -> Option<String> {
    let who = subject.containers_with(|container| {
        container.items("/securityContext/capabilities/add").iter().filter(|added| !allowed.contains(&added.text("")))
    })?;
    Some(format!("{who} must not include {} in securityContext.capabilities.add", who.listed()))
}

fn host_namespaces(subject: &Subject<'_>) -> Option<Violation> {
    let shared = ["hostNetwork", "hostPID", "hostIPC"].into_iter().filter(|field| subject.pod["spec"][field] == true);
    let shared: Vec<String> = shared.map(|field| format!("{field}=true")).collect();
    violation("host namespaces", shared.join(", ")).filter(|_| !shared.is_empty())
}

fn host_paths(subject: &Subject<'_>) -> Option<Violation> {
    let volumes = subject.pod.items("/spec/volumes").iter().filter(|volume| !volume["hostPath"].is_null());
    let names: Vec<&str> = volumes.map(|volume| volume.text("/name")).collect();
    violation("hostPath volumes", named("volume", &names))
        .filter(|_| !names.is_empty() && !subject.is_restricted_since(0))
}

fn host_ports(subject: &Subject<'_>) -> Option<Violation> {
    let who = subject.containers_with(|container| {
        container.items("/ports").iter().filter_map(|port| port["hostPort"].as_i64()).filter(|port| *port != 0)
    })?;
    let noun = plural(who.values.len(), "hostPort", "hostPorts");
    violation("hostPort", format!("{who} {} {noun} {}", who.uses(), who.listed()))
}

fn probe_hosts(subject: &Subject<'_>) -> Option<Violation> {
    const HANDLERS: [&str; 5] =
        ["/livenessProbe", "/readinessProbe", "/startupProbe", "/lifecycle/postStart", "/lifecycle/preStop"];
    let who = subject.containers_with(|container| {
        let hosts =
            HANDLERS.into_iter().flat_map(|it| ["httpGet", "tcpSocket"].map(|sort| &container.at(it)[sort]["host"]));
        hosts.filter(|host| !host.text("").is_empty())
    });
    let who = who.filter(|_| subject.since(34))?;
    let noun = plural(who.values.len(), "host", "hosts");
    violation("probe or lifecycle host", format!("{who} {} probe or lifecycle {noun} {}", who.uses(), who.listed()))
}

fn privileged(subject: &Subject<'_>) -> Option<Violation> {
    let who = subject.setters("/privileged", |it| it == true)?;
    violation("privileged", format!("{who} must not set securityContext.privileged=true"))
}

fn proc_mount(subject: &Subject<'_>) -> Option<Violation> {
    let who = subject.setters("/procMount", |it| it != "Default")?;
    violation("procMount", format!("{who} must not set securityContext.procMount to {}", who.listed()))
}

fn se_linux(subject: &Subject<'_>) -> Option<Violation> {
    let has_bad_type = |options: &Value| {
        !SE_LINUX_TYPES.iter().any(|(safe, since)| options.text("/type") == *safe && subject.since(*since))
    };
    let is_set = |options: &Value, path| !options.text(path).is_empty();
    let who =
        subject.setters("/seLinuxOptions", |it| has_bad_type(it) || is_set(it, "/user") || is_set(it, "/role"))?;

    let parts = containers(subject.pod).chain([&subject.pod["spec"]]);
    let all: Vec<&Value> = parts.map(|part| part.at("/securityContext/seLinuxOptions")).collect();
    let mut types: Vec<&str> = all.iter().filter(|it| has_bad_type(it)).map(|it| it.text("/type")).collect();
    types.sort_unstable();
    types.dedup();
    let set = ["/user", "/role"].into_iter().filter(|path| all.iter().any(|options| is_set(options, path)));
    let types = (!types.is_empty()).then(|| named("type", &types));
    let faults: Vec<String> =
        types.into_iter().chain(set.map(|path| format!("{} may not be set", &path[1..]))).collect();
    violation("seLinuxOptions", format!("{who} set forbidden securityContext.seLinuxOptions: {}", faults.join("; ")))
}

fn seccomp(subject: &Subject<'_>) -> Option<Violation> {
    unconfined_seccomp(subject).filter(|_| subject.since(19) && !subject.is_restricted_since(19))
}

pub(super) fn unconfined_seccomp(subject: &Subject<'_>) -> Option<Violation> {
    let who = subject.setters("/seccompProfile/type", is_unconfined)?;
    violation("seccompProfile", format!("{who} must not set securityContext.seccompProfile.type to {}", who.listed()))
}

fn sysctls(subject: &Subject<'_>) -> Option<Violation> {
    let is_safe = |name: &str| SAFE_SYSCTLS.iter().any(|(safe, since)| name == *safe && subject.since(*since));
    let names = subject.pod.items("/spec/securityContext/sysctls").iter().map(|sysctl| sysctl.text("/name"));
    let forbidden: Vec<&str> = names.filter(|name| !is_safe(name)).collect();
    violation("forbidden sysctls", forbidden.join(", ")).filter(|_| !forbidden.is_empty())
}

fn host_process(subject: &Subject<'_>) -> Option<Violation> {
    let who = subject.setters("/windowsOptions/hostProcess", |it| it == true)?;
    violation("hostProcess", format!("{who} must not set securityContext.windowsOptions.hostProcess=true"))
}
