//! Making a pod from a workload's template.

use serde_json::{Value, json};

use crate::object::Object;
use crate::object::tree::Tree;

/// The body of a pod that `owner` controls. The rest of the template's metadata, such as a name, is not copied.
pub(super) fn pod_from(template: &Value, owner: &Object) -> Value {
    let copied = ["/metadata/labels", "/metadata/annotations", "/metadata/finalizers", "/spec"];
    let mut pod = Value::from_fields(copied.map(|path| (path, template.at(path).clone())));
    if !owner.owns_by_selector() {
        pod.set("/metadata/ownerReferences", json!([owner.controller_ref()]));
    }
    pod
}
