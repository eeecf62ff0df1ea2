//! The rules of a pod's spec that concern more than one field. Those on single fields are in the table of kinds.

mod containers;
mod placement;
mod update;
mod volumes;

pub(super) use update::validate_update;

use crate::kinds::{FieldErrors, NameFormat};
use crate::object::{Place, Set};

/// Validates the spec of a pod or a template, whose containers may also mount the volumes that are `given` to it.
pub(in crate::kinds) fn validate_spec<'v>(
    spec: Place<'_, 'v>,
    given: impl IntoIterator<Item = &'v str>,
    errors: &mut FieldErrors,
) {
    let mut volumes = volumes::validate(spec.get("volumes"), errors);
    volumes.extend(given);
    let mut names = Set::default();
    for (list, is_init) in [("containers", false), ("initContainers", true)] {
        for container in spec.get(list).items() {
            let name = container.get("name");
            if !name.text().is_empty() && !names.insert(name.text()) {
                errors.duplicate(name, name.text());
            }
            containers::validate(container, is_init, errors);
            volumes::validate_mounts(container, &volumes, errors);
        }
    }
    containers::validate_host_ports(spec, errors);
    placement::validate(spec, errors);
    errors.optional_name(spec.get("hostname"), NameFormat::Label);
    errors.optional_name(spec.get("subdomain"), NameFormat::Label);
    for name in ["serviceAccountName", "priorityClassName", "nodeName"] {
        errors.optional_name(spec.get(name), NameFormat::Subdomain);
    }
    if spec.get("dnsPolicy").text() == "None" && !spec.get("dnsConfig").is_set() {
        errors.required_because(spec.get("dnsConfig"), "must provide `dnsConfig` when `dnsPolicy` is None");
    }
}

/// Those of the `alternatives` that `place` has.
fn chosen<'p, 'v>(place: &'p Place<'_, 'v>, alternatives: &'p [&str]) -> impl Iterator<Item = Place<'p, 'v>> {
    alternatives.iter().filter_map(|name| place.find(name))
}
