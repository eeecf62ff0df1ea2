//! Kubernetes objects: their keys, their bytes, typed views of them, and patches to them.

pub(crate) mod amount;
mod decoded;
pub(crate) mod density;
mod document;
pub(crate) mod event_groups;
mod field;
pub(crate) mod formats;
mod header;
pub(crate) mod json;
mod key;
mod kind;
mod labels;
mod members;
mod meta;
mod names;
pub mod old_api;
mod outline;
mod packed;
pub(crate) mod patch;
mod place;
pub(crate) mod quantity;
mod scan;
pub(crate) mod schedule;
pub(crate) mod schema;
mod selector;
mod shared;
pub(crate) mod sorted;
mod splice;
mod time;
pub(crate) mod tree;
mod typed;
pub(crate) mod views;
pub(crate) mod yaml;

pub(crate) use decoded::take_count_of_views;
pub(crate) use document::MAX_OBJECT_BYTES;
pub use document::Object;
pub use field::Field;
pub(crate) use header::Header;
pub use key::{Cluster, Key};
pub use kind::Kind;
pub(crate) use kind::intern;
pub use labels::Labels;
pub use meta::{Meta, OwnerRef};
pub(crate) use names::NameFormat;
pub(crate) use outline::{Member, Outline, Outlined};
pub(crate) use packed::Packer;
pub use patch::Patch;
pub(crate) use place::{FieldPath, Place, Step};
pub use selector::Selector;
pub(crate) use shared::Shared;
pub use time::Time;
pub(crate) use time::{Span, parse_duration, seconds};
pub use typed::{Resource, Typed};

/// A string that is cheap to clone, and needs no allocation when short.
pub type Text = smol_str::SmolStr;

/// A hash map that iterates in an order which does not depend on the hashes.
pub(crate) type Map<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

/// A hash set that iterates in an order which does not depend on the hashes.
pub(crate) type Set<K> = indexmap::IndexSet<K, foldhash::fast::RandomState>;
