//! A container's image, ports, variables, resources and probes.

use super::chosen;
use crate::kinds::{FieldErrors, NameFormat};
use crate::object::amount::Amount;
use crate::object::{Place, Set};

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
const PROBE_NUMBERS: [&str; 5] =
    ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"];

/// The fields of its pod that a variable can be read from, beside single labels and annotations.
const POD_FIELDS: [&str; 9] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub(super) fn validate(container: Place<'_, '_>, is_init: bool, errors: &mut FieldErrors) {
    if container.get("image").text().is_empty() {
        errors.required(container.get("image"));
    }
    let mut names = Set::default();
    for port in container.get("ports").items() {
        let name = port.get("name");
        errors.optional_name(name, NameFormat::PortName);
        if !name.text().is_empty() && !names.insert(name.text()) {
            errors.duplicate(name, name.text());
        }
    }
    container.get("env").items().for_each(|variable| validate_variable(variable, errors));
    let sources = container.get("envFrom");
    for source in sources.items() {
        match chosen(&source, &["configMapRef", "secretRef"]).count() {
            0 => errors.invalid(sources, "", "must specify one of: `configMapRef` or `secretRef`"),
            1 => {}
            _ => errors.invalid(sources, "", "may not have more than one field specified at a time"),
        }
    }
    validate_resources(container.get("resources"), errors);
    if container.get("securityContext.privileged").is_true()
        && container.get("securityContext.allowPrivilegeEscalation").value == false
    {
        let why = "cannot set `allowPrivilegeEscalation` to false and `privileged` to true";
        errors.invalid_at(container.get("securityContext"), why);
    }

    if is_init && container.get("restartPolicy").text() != "Always" {
        for field in chosen(&container, &PROBES).chain(container.find("lifecycle")) {
            errors.forbidden(field, "may not be set for init containers without restartPolicy=Always");
        }
        return;
    }
    chosen(&container, &["lifecycle.postStart", "lifecycle.preStop"]).for_each(|hook| validate_handler(hook, errors));
    for probe in chosen(&container, &PROBES) {
        validate_handler(probe, errors);
        chosen(&probe, &PROBE_NUMBERS).for_each(|number| errors.not_negative(number, number.number()));
    }
    for threshold in chosen(&container, &["livenessProbe.successThreshold", "startupProbe.successThreshold"]) {
        if threshold.number() > 1 {
            errors.invalid_at(threshold, "must be 1");
        }
    }
}

pub(super) fn validate_host_ports(spec: Place<'_, '_>, errors: &mut FieldErrors) {
    let mut taken = Set::default();
    for container in spec.get("containers").items() {
        for port in container.get("ports").items().filter(|port| port.get("hostPort").number() != 0) {
            let number = port.get("hostPort");
            let address = format!("{}/{}/{}", port.get("protocol").text(), port.get("hostIP").text(), number.value);
            if let Some(twice) = taken.replace(address) {
                errors.duplicate(number, twice);
            }
            if spec.get("hostNetwork").is_true() && number.value != port.get("containerPort").value {
                errors.invalid_at(number, "must match `containerPort` when `hostNetwork` is true");
            }
        }
    }
}

fn validate_variable(variable: Place<'_, '_>, errors: &mut FieldErrors) {
    let name = variable.get("name");
    if !name.text().bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'=') {
        errors.invalid_at(
            name,
            "a valid environment variable name must consist only of printable ASCII characters other than '='",
        );
    }
    let Some(source) = variable.find("valueFrom") else { return };
    match source.entries().count() {
        0 => errors.invalid(
            source,
            "",
            "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`",
        ),
        _ if !variable.get("value").text().is_empty() => {
            errors.invalid(source, "", "may not be specified when `value` is not empty")
        }
        1 => {}
        _ => errors.invalid(source, "", "may not have more than one field specified at a time"),
    }
    if source.get("fieldRef").is_set() {
        let path = source.get("fieldRef.fieldPath");
        let is_entry_of =
            |map| path.text().strip_prefix(map).is_some_and(|key| key.starts_with("['") && key.ends_with("']"));
        if !is_entry_of("metadata.labels") && !is_entry_of("metadata.annotations") {
            errors.one_of(path, path.text(), &POD_FIELDS);
        }
    }
}

fn validate_resources(resources: Place<'_, '_>, errors: &mut FieldErrors) {
    let (requests, limits) = (resources.get("requests"), resources.get("limits"));
    for (name, amount) in limits.entries().chain(requests.entries()) {
        if !name.contains('/')
            && !["cpu", "memory", "ephemeral-storage"].contains(&name)
            && !name.starts_with("hugepages-")
        {
            errors.invalid(amount, name, "must be a standard resource for containers");
        }
        if amount.text().starts_with('-') {
            errors.invalid_at(amount, "must be greater than or equal to 0");
        }
    }
    for (name, request) in requests.entries() {
        let is_exact = name.starts_with("hugepages-") || (name.contains('/') && !name.contains("kubernetes.io/"));
        let limit = limits.key(name);
        let mut refuse = |relation| {
            errors.invalid(requests, request.text(), &format!("must be {relation} {name} limit of {}", limit.text()))
        };
        match Amount::of(request.value).zip(Amount::of(limit.value)) {
            Some((request, limit)) if is_exact && request != limit => refuse("equal to"),
            Some((request, limit)) if request > limit => refuse("less than or equal to"),
            None if is_exact => errors.required_because(limits, "Limit must be set for non overcommitable resources"),
            _ => {}
        }
    }
}

/// What a probe or a hook does.
fn validate_handler(handler: Place<'_, '_>, errors: &mut FieldErrors) {
    let mut actions = chosen(&handler, &["exec", "httpGet", "tcpSocket", "grpc", "sleep"]);
    if actions.next().is_none() {
        errors.required_because(handler, "must specify a handler type");
    }
    actions.for_each(|action| errors.forbidden(action, "may not specify more than 1 handler type"));
    for action in chosen(&handler, &["httpGet", "tcpSocket", "grpc"]) {
        match action.get("port") {
            port if port.value.is_string() => errors.name(port, port.text(), NameFormat::PortName),
            port => errors.port(port, port.number()),
        }
    }
    if let Some(scheme) = handler.find("httpGet.scheme") {
        errors.one_of(scheme, scheme.text(), &["HTTP", "HTTPS"]);
    }
    if handler.get("exec").is_set() && handler.get("exec.command").items().next().is_none() {
        errors.required(handler.get("exec.command"));
    }
}
