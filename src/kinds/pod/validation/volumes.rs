//! Volumes, and their mounts.

use super::chosen;
use crate::kinds::FieldErrors;
use crate::object::{Place, Set};

/// Returns the volumes' names.
pub(super) fn validate<'v>(volumes: Place<'_, 'v>, errors: &mut FieldErrors) -> Set<&'v str> {
    let mut names = Set::default();
    for volume in volumes.items() {
        let name = volume.get("name");
        if !names.insert(name.text()) {
            errors.duplicate(name, name.text());
        }
        for (source, _) in volume.entries().filter(|(field, _)| *field != "name").skip(1) {
            errors.forbidden(volume.get(source), "may not specify more than 1 volume type");
        }
        for (source, name) in [("secret", "secret.secretName"), ("configMap", "configMap.name")] {
            if volume.get(source).is_set() && volume.get(name).text().is_empty() {
                errors.required(volume.get(name));
            }
        }
        for files in chosen(&volume, &["secret", "configMap", "downwardAPI", "projected"]) {
            validate_mode(files.get("defaultMode"), errors);
            for item in files.get("items").items() {
                validate_mode(item.get("mode"), errors);
                validate_inner_path(item.get("path"), item.get("path").text(), errors);
            }
        }
    }
    names
}

pub(super) fn validate_mounts(container: Place<'_, '_>, volumes: &Set<&str>, errors: &mut FieldErrors) {
    let (mounts, mut paths) = (container.get("volumeMounts"), Set::default());
    for mount in mounts.items().chain(container.get("volumeDevices").items()) {
        let (name, path) = (mount.get("name"), mount.get("mountPath"));
        if !volumes.contains(name.text()) {
            errors.add(name, format_args!("Not found: {:?}", name.text()));
        }
        if !path.text().is_empty() && !paths.insert(path.text()) {
            errors.invalid_at(path, "must be unique");
        }
        validate_inner_path(mounts.get("subPath"), mount.get("subPath").text(), errors);
    }
}

fn validate_mode(mode: Place<'_, '_>, errors: &mut FieldErrors) {
    if !(0..=0o777).contains(&mode.number()) {
        errors.invalid_at(mode, "must be a number between 0 and 0777 (octal), both inclusive");
    }
}

/// A path that must stay within its volume.
fn validate_inner_path(field: Place<'_, '_>, path: &str, errors: &mut FieldErrors) {
    if path.starts_with('/') {
        errors.invalid(field, path, "must be a relative path");
    }
    if path.split('/').any(|part| part == "..") {
        errors.invalid(field, path, "must not contain '..'");
    }
}
