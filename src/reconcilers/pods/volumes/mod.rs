//! The controllers of PersistentVolumes and their claims.

mod binding;
mod claims;
mod phases;
mod protection;

pub(super) use binding::VolumeBinding;
pub(super) use protection::VolumeProtection;

use crate::object::views::Volume;
use crate::object::{Kind, Object};

/// On a claim that has been bound, whatever has become of its volume since.
const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";

fn is_annotated(object: &Object, key: &str) -> bool {
    object.annotations().is_ok_and(|annotations| annotations.get(key).is_some())
}

/// Whether the real volume controller has dealt with `object`.
fn is_mark(object: &Object) -> bool {
    match object.kind() {
        Kind::PERSISTENT_VOLUME_CLAIM => is_annotated(object, BIND_COMPLETED),
        Kind::PERSISTENT_VOLUME => object.view::<Volume>().is_ok_and(|it| !matches!(&*it.status.phase, "" | "Pending")),
        _ => false,
    }
}
