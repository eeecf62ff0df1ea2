//! The validation of metadata, which is the same for all kinds.

use super::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Refusal};
use crate::kinds::{FieldErrors, NameFormat};
use crate::object::Object;
use crate::store::Store;

/// The server's limit on the keys and values of an object's annotations together.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

pub(super) fn validate_metadata(object: &Object, store: &Store, errors: &mut FieldErrors) -> Result<(), Refusal> {
    let meta = object.meta();
    errors.labels("metadata.labels", &meta.labels);
    let annotations = object.annotations().map_err(Refusal::bad_request)?;
    for (key, _) in annotations.iter() {
        errors.name("metadata.annotations", &key.to_lowercase(), NameFormat::Qualified);
    }
    if annotations.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() > MAX_ANNOTATION_BYTES {
        errors.too_long("metadata.annotations", MAX_ANNOTATION_BYTES);
    }
    for finalizer in &meta.finalizers {
        errors.name("metadata.finalizers", finalizer, NameFormat::Qualified);
    }
    if meta.has_finalizer(ORPHAN_FINALIZER) && meta.has_finalizer(FOREGROUND_FINALIZER) {
        errors.invalid("metadata.finalizers", &meta.finalizers, "orphan and foregroundDeletion cannot be both set");
    }
    for owner in meta.owners.iter() {
        let parts =
            [("apiVersion", &owner.api_version), ("kind", &owner.kind), ("name", &owner.name), ("uid", &owner.uid)];
        // An owner from a hand-written trace may have no uid to give.
        let is_exact = || store.get(&owner.key(object.key())).is_some_and(|found| owner.refers_to(found));
        for (part, _) in parts.into_iter().filter(|(_, value)| value.is_empty() && !is_exact()) {
            errors.required(format_args!("metadata.ownerReferences.{part}"));
        }
    }
    if meta.owners.iter().filter(|owner| owner.is_controller()).count() > 1 {
        errors.forbidden("metadata.ownerReferences", "only one reference can have controller set to true");
    }
    Ok(())
}

pub(super) fn validate_metadata_update(object: &Object, stored: &Object, errors: &mut FieldErrors) {
    let (meta, was) = (object.meta(), stored.meta());
    if object.name() != stored.name() {
        errors.immutable("metadata.name", object.name());
    }
    if object.key().namespace() != stored.key().namespace() {
        errors.immutable("metadata.namespace", object.key().namespace());
    }
    if meta.uid != was.uid {
        errors.immutable("metadata.uid", &meta.uid);
    }
    if let Some(deletion) = meta.deletion.filter(|_| !was.is_terminating()) {
        errors.immutable("metadata.deletionTimestamp", deletion);
    }
    if was.is_terminating() && !meta.finalizers.iter().all(|finalizer| was.has_finalizer(finalizer)) {
        errors.forbidden("metadata.finalizers", "no new finalizers can be added if the object is being deleted");
    }
}
