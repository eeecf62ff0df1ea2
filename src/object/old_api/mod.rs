//! The API of 2015: `v1beta1`, `v1beta2` and `v1beta3` Pods, Services, Endpoints and
//! ReplicationControllers.
//!
//! Traces of these replay like any other. The functions here convert single objects.
//!
//! ```
//! use kreplay::old_api::{from_v1, to_v1};
//! use serde_json::json;
//!
//! let old = json!({"apiVersion": "v1beta1", "kind": "Service", "id": "cart", "port": 80, "proxyPort": 41234});
//! let v1 = to_v1(&old)?;
//! assert_eq!(v1["spec"]["ports"][0]["port"], 80);
//! assert_eq!(from_v1(&v1, "v1beta1")?, old);
//! # Ok::<(), kreplay::Error>(())
//! ```

mod conversion;
mod flat;
mod rules;
mod v1beta3;

use serde_json::{Value, json};

use super::Kind;
use super::tree::{Tree, annotation};
use crate::error::{Error, Result};

/// The annotation in which [`to_v1`] keeps what `v1` cannot say, for [`from_v1`] to restore.
pub const ASIDE_ANNOTATION: &str = "kreplay/old-api";

pub(crate) fn is_old(api_version: &str, kind: Kind) -> bool {
    matches!(api_version, "v1beta1" | "v1beta2" | "v1beta3")
        && matches!(kind, Kind::POD | Kind::SERVICE | Kind::ENDPOINTS | Kind::REPLICATION_CONTROLLER)
}

/// Converts an old object to `v1`. What `v1` cannot say goes to the [`ASIDE_ANNOTATION`].
///
/// # Errors
/// If the object is not of one of the old versions and kinds.
pub fn to_v1(old: &Value) -> Result<Value> {
    let version = old.text("/apiVersion");
    let kind = old_kind(old, version)?;
    let mut v1 = if version == "v1beta3" { v1beta3::to_v1(old, kind) } else { flat::to_v1(old, kind) };
    v1.set("/apiVersion", "v1");

    // The annotation keeps whatever a conversion back would lose.
    let lost = json_patch::diff(&plain_from_v1(&v1, kind, version), old);
    if !lost.is_empty() {
        v1.set(&annotation(ASIDE_ANNOTATION), json!({"apiVersion": version, "restore": lost}).to_string());
    }
    Ok(v1)
}

/// Converts a `v1` object to `api_version`, restoring what [`to_v1`] kept aside from that version.
///
/// # Errors
/// If `api_version` is not an old version, or the object's kind did not exist in it.
pub fn from_v1(v1: &Value, api_version: &str) -> Result<Value> {
    let kind = old_kind(v1, api_version)?;
    let mut v1 = v1.clone();
    let aside = v1.remove(&annotation(ASIDE_ANNOTATION));
    if !aside.is_null() && v1.at("/metadata/annotations") == &json!({}) {
        v1.remove("/metadata/annotations");
    }
    let mut old = plain_from_v1(&v1, kind, api_version);

    let aside: Value = serde_json::from_str(aside.text("")).unwrap_or_default();
    if aside["apiVersion"] == api_version {
        for step in aside.items("/restore") {
            // If an edit to the `v1` form removed a step's path, there is nothing to restore.
            let _ = super::Patch::Json(json!([step])).apply(&mut old);
        }
    }
    Ok(old)
}

fn plain_from_v1(v1: &Value, kind: Kind, version: &str) -> Value {
    let mut old = if version == "v1beta3" { v1beta3::from_v1(v1, kind) } else { flat::from_v1(v1, kind) };
    old.set("/apiVersion", version);
    old
}

fn old_kind(object: &Value, version: &str) -> Result<Kind> {
    let kind = Kind::of("v1", object.text("/kind"));
    if is_old(version, kind) {
        return Ok(kind);
    }
    Err(Error::new(format!("`{version}` `{kind}` is not part of the old API"))
        .note("it has Pods, Services, Endpoints and ReplicationControllers in v1beta1, v1beta2 and v1beta3"))
}
