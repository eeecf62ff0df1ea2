//! The trait that describes a kind.

use serde_json::Value;

use super::columns::Row;
use super::draws::SeededRandom;
use super::health::{self, Trouble};
use super::implicit::ImplicitField;
use super::reference::Reference;
use super::refusal::{Refusal, Warnings};
use super::validation::FieldErrors;
use crate::error::Result;
use crate::object::{Field, Key, Kind, NameFormat, Object, Time};
use crate::store::Store;

/// All that is hand-written about one kind. The defaults are those of a custom resource.
///
/// A write passes through the methods in their order here. An `Err` of a `validate` method says that the object
/// cannot even be decoded.
pub(crate) trait Description {
    fn rules(&self) -> Rules {
        Rules::DEFAULT
    }

    fn fill_defaults(&self, _tree: &mut Value) {}

    /// The defaults of the status, for a kind that [stays normalized](Rules::stays_normalized). They need nothing else of the tree.
    fn fill_status_defaults(&self, _tree: &mut Value) {}

    /// Admission and allocation, for a new object or for an ordinary write to one that `was`.
    fn admit(&self, _request: &Admission<'_>, _tree: &mut Value, _was: Option<&Value>) -> Result<(), Refusal> {
        Ok(())
    }

    fn is_new_generation(&self, tree: &Value, was: &Value) -> bool {
        content_differs(tree, was)
    }

    fn validate(&self, _written: Written<'_>, _errors: &mut FieldErrors) -> Result<()> {
        Ok(())
    }

    fn validate_update(&self, _tree: &Value, _was: &Value, _errors: &mut FieldErrors) {}

    fn validate_status(&self, _object: &Object, _errors: &mut FieldErrors) -> Result<()> {
        Ok(())
    }

    /// A fast path for the edits of built-in reconcilers: validates the typed value of `field`, and returns whether
    /// it differs from the `stored` one. `None` sends the edit through the full pipeline. Otherwise the
    /// value is stored as it serializes, without defaults or admission.
    fn validate_field(&self, _stored: &Object, _field: &Field, _errors: &mut FieldErrors) -> Option<bool> {
        None
    }

    fn admit_deletion(&self, _stored: &Object) -> Result<(), Refusal> {
        Ok(())
    }

    /// How long a deleted object stays, if the request `asked` for that long.
    fn grace_seconds(&self, _stored: &Object, _asked: Option<i64>) -> i64 {
        0
    }

    /// The objects that the server itself removes when it removes this one.
    fn removed_with<'a>(&self, _object: &Object, _store: &'a Store) -> Vec<&'a Object> {
        Vec::new()
    }

    /// The dotted path that a field selector's `label` stands for, beside the name and the namespace.
    #[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only `serve` takes field selectors"))]
    fn selectable_field<'a>(&self, _label: &'a str) -> Option<&'a str> {
        None
    }

    /// Adds what `kubectl get` shows after the name.
    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        row.age();
        Ok(())
    }

    /// What is wrong with `object`. `None` if there is no rule to tell by.
    fn troubles(&self, object: &Object, _store: &Store) -> Option<Vec<Trouble>> {
        health::by_convention(object)
    }

    /// What keeps a terminating object, where the kind knows more than its finalizers tell.
    fn holder(&self, _object: &Object, _store: &Store) -> Option<String> {
        None
    }

    /// The objects that it names and depends on. Those of a pod template count as its pods'.
    fn references(&self, _object: &Object) -> Vec<Reference> {
        Vec::new()
    }

    /// Whether every cluster or namespace gets `object` by itself, as with the ServiceAccount `default`. Scenarios see
    /// such an object only if they name it, or once someone other than its creator has written to it.
    fn is_implicit(&self, _object: &Object) -> bool {
        false
    }

    /// The fields that a cluster adds by itself, and that snapshots leave out unless they name them.
    fn implicit_fields(&self) -> &'static [ImplicitField] {
        &[]
    }

    /// The kind of the objects that its controller makes for it.
    fn dependents(&self) -> Option<Kind> {
        None
    }

    /// Where its pod template is, if it has one.
    fn pod_template(&self) -> &'static str {
        "/spec/template"
    }
}

/// How the API server treats writes to a kind.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub name_format: NameFormat,
    /// Whether an object may be created with a status.
    pub keeps_first_status: bool,
    /// The paths that a status write cannot change, beside the spec.
    pub kept_by_status: &'static [&'static str],
    /// The paths that an ordinary write cannot change, beside the status.
    pub kept_by_update: &'static [&'static str],
    pub creates_on_update: bool,
    pub counts_generations: bool,
    /// Whether a deletion without a propagation policy leaves the dependents, as before there was a garbage collector.
    pub orphans_by_default: bool,
    /// Whether empty values are dropped from the whole object, and not only from its metadata.
    pub omits_empty: bool,
    /// Whether admission and the subresources add only normalized values, so that a stored object needs no defaulting.
    pub stays_normalized: bool,
}

impl Rules {
    /// The content is stored as it is sent.
    pub const DEFAULT: Self = Self {
        name_format: NameFormat::Subdomain,
        keeps_first_status: false,
        kept_by_status: &[],
        kept_by_update: &[],
        creates_on_update: false,
        counts_generations: true,
        orphans_by_default: false,
        omits_empty: false,
        stays_normalized: false,
    };
    pub const OMIT_EMPTY: Self = Self { omits_empty: true, ..Self::DEFAULT };
    /// For kinds without a spec, such as ConfigMaps.
    pub const PLAIN: Self = Self { counts_generations: false, ..Self::DEFAULT };
}

/// What admission and validation know of a write, beside its object.
#[derive(Clone, Copy)]
pub(crate) struct Admission<'a> {
    pub store: &'a Store,
    pub key: &'a Key,
    pub now: Time,
    pub seed: u64,
    /// How often an object of this name has been created before.
    pub earlier_creations: u64,
    pub warnings: &'a Warnings,
}

/// The version that a write would store.
#[derive(Clone, Copy)]
pub(crate) struct Written<'a> {
    pub request: &'a Admission<'a>,
    pub object: &'a Object,
    pub tree: &'a Value,
}

impl Admission<'_> {
    pub fn draws(&self, purpose: &str) -> SeededRandom {
        SeededRandom::new(self.seed, purpose, self.key, self.earlier_creations)
    }
}

/// Whether anything differs outside the metadata.
pub(crate) fn content_differs(tree: &Value, was: &Value) -> bool {
    let mut fields = [tree, was].into_iter().filter_map(Value::as_object).flat_map(serde_json::Map::keys);
    fields.any(|field| field != "metadata" && tree[field] != was[field])
}
