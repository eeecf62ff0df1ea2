//! Writes to objects of 2015's API. They are decided in `v1` form, and stored in their own.

use serde_json::Value;

use super::Refusal;
use crate::error::Result;
use crate::kinds::FieldErrors;
use crate::object::tree::Tree;
use crate::object::{Kind, Object, old_api};

/// A request's body in its `v1` form, which still names the old version if it has one.
pub(super) fn read(body: &Value) -> Result<Value, Refusal> {
    if !body.is_object() {
        return Err(Refusal::bad_request("the body is not a map"));
    }
    if !is_old(body) {
        return Ok(body.clone());
    }
    let mut v1 = old_api::to_v1(body).map_err(Refusal::bad_request)?;
    v1.copy_from(body, "/apiVersion");
    Ok(v1)
}

pub(super) fn is_old(body: &Value) -> bool {
    old_api::is_old(body.text("/apiVersion"), Kind::of("v1", body.text("/kind")))
}

/// A flat pod repeats its node in its state, and a binding sets both.
pub(super) fn repeat_host(pod: Object, node: &str) -> Result<Object> {
    if !pod.is_old() || pod.api_version() == "v1beta3" {
        return Ok(pod);
    }
    let mut old = pod.recorded_tree();
    old.set("/currentState/host", node);
    Object::from_tree(pod.key().cluster(), &old)
}

/// Refuses a status write that moves an old pod.
pub(super) fn validate_host(after: &Object, stored: &Object, errors: &mut FieldErrors) {
    let host = |pod: &Object| {
        let old = pod.recorded_tree();
        old.text(if pod.api_version() == "v1beta3" { "/status/host" } else { "/currentState/host" }).to_owned()
    };
    if host(after) != host(stored) {
        errors.invalid("status.host", host(after), "pod host cannot be changed directly");
    }
}
