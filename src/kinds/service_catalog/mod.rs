//! The service catalog's kinds, and what its admission webhooks do to them.

pub(super) mod broker;
pub(super) mod entry;
pub(super) mod instance;

pub(crate) const FINALIZER: &str = "kubernetes-incubator/service-catalog";

/// The limit on an entry's external ID and name, in bytes.
pub(crate) const MAX_LENGTH: usize = 63;

const EXTERNAL_FIELDS: [&str; 2] = ["spec.externalID", "spec.externalName"];

fn pointer(field: &str) -> String {
    format!("/{}", field.replace('.', "/"))
}
