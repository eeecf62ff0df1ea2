//! One version of an object.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::decoded::Views;
use super::density::{TOO_DENSE, is_too_dense};
use super::json::{self, Cursor, ScanError, ScanErrorKind, ScanResult};
use super::outline::Outlined;
use super::packed::Json;
use super::shared::memoized;
use super::views::Namespace;
use super::{Cluster, Header, Key, Kind, Labels, Meta, Outline, OwnerRef, Text, Typed, old_api};
use crate::error::{Error, Result};

/// The largest object that is read. etcd stores at most 1.5 MiB by default.
pub(crate) const MAX_OBJECT_BYTES: usize = 16 << 20;

/// One immutable version of a Kubernetes object, cheap to clone.
///
/// It holds the object's compact JSON, so unknown kinds and fields pass through unchanged. Only
/// the [`Meta`] is parsed up front; other fields are reached through [`Object::view`].
#[derive(Clone)]
pub struct Object {
    version: Arc<Version>,
    /// Apart from the version, so that a holder can let go of them.
    views: Arc<Views>,
}

struct Version {
    key: Key,
    api_version: Text,
    meta: Meta,
    json: Json,
    /// The `v1` form, if `json` has one of 2015's shapes.
    converted: Option<Arc<str>>,
    /// Indexes `converted` if there is one, and otherwise `json`.
    outline: Outline,
    is_normalized: bool,
    /// Most pods have none, and then their text need not be looked at.
    has_annotations: bool,
}

impl Object {
    /// Reads an object of `cluster` from JSON text.
    ///
    /// # Errors
    /// If the text is not a JSON object with a `kind` and a name, or is over a limit.
    pub fn parse(cluster: Cluster, text: &str) -> Result<Self> {
        let mut cursor = Cursor::of_text(text);
        Header::read(&mut cursor)
            .and_then(|header| match cursor.peek() {
                Ok(_) => Err(cursor.invalid("is followed by more text")),
                Err(_) => header.into_object(cluster),
            })
            .map_err(ScanError::of_object)
    }

    /// An object from the text and the outline of one that was read before. Only its header is read again.
    ///
    /// The rest is not validated. If it is corrupt, decoding a view fails.
    pub(crate) fn restore(cluster: Cluster, json: &str, outline: Outline) -> Result<Self> {
        Header::outlined(json, outline, 0).and_then(|header| header.into_object(cluster)).map_err(ScanError::of_object)
    }

    /// Makes an object of `cluster` from a tree.
    ///
    /// # Errors
    /// As [`Object::parse`].
    pub fn from_tree(cluster: Cluster, tree: &Value) -> Result<Self> {
        // Room for a usual object spares growing the buffer five times.
        let mut text = Vec::with_capacity(4096);
        serde_json::to_writer(&mut text, tree).map_err(Error::new)?;
        Self::parse(cluster, str::from_utf8(&text).map_err(Error::new)?)
    }

    /// Where the object lives.
    pub fn key(&self) -> &Key {
        &self.version.key
    }

    /// The kind.
    pub fn kind(&self) -> Kind {
        self.key().kind()
    }

    /// The name.
    pub fn name(&self) -> &str {
        self.key().name()
    }

    /// The `apiVersion` that the object was written in.
    pub fn api_version(&self) -> &str {
        &self.version.api_version
    }

    /// The metadata.
    pub fn meta(&self) -> &Meta {
        &self.version.meta
    }

    /// The labels.
    pub fn labels(&self) -> &Labels {
        &self.meta().labels
    }

    /// The annotations, decoded on first use.
    ///
    /// # Errors
    /// If they are not a map of strings.
    pub fn annotations(&self) -> Result<&Labels> {
        struct Annotations(Labels);
        static NONE: LazyLock<Labels> = LazyLock::new(Labels::default);
        if !self.version.has_annotations {
            return Ok(&NONE);
        }
        let decode = || {
            let outlined = self.outlined();
            let read = |json| memoized(json, || json::or_default(json));
            outlined.metadata("annotations").map_or(Ok(Labels::default()), read).map(Annotations)
        };
        Ok(&self.decoded(decode)?.0)
    }

    /// The object as compact JSON, exactly as it was recorded or written.
    pub fn json(&self) -> &str {
        self.version.json.as_str()
    }

    /// As [`Object::json`], without keeping a packed object unpacked.
    pub(crate) fn text(&self) -> Cow<'_, str> {
        self.version.json.text()
    }

    /// The object as a tree, for building a write. An object of 2015's API is given in its `v1` form.
    pub fn tree(&self) -> Value {
        self.outlined().decode().unwrap_or_default()
    }

    /// As [`Object::tree`], but an old object keeps its shape.
    pub(crate) fn recorded_tree(&self) -> Value {
        if self.is_old() { json::decode(self.json()).unwrap_or_default() } else { self.tree() }
    }

    /// The object decoded as a `T`, which is kept for the next caller.
    ///
    /// # Errors
    /// If the object does not fit `T`, or has far more values than a cluster stores.
    pub fn view<T: DeserializeOwned + Send + Sync + 'static>(&self) -> Result<&T> {
        self.decoded(|| {
            let outlined = self.outlined();
            if is_too_dense(&outlined.json) {
                return Err(serde::de::Error::custom(format!("it {TOO_DENSE}")));
            }
            outlined.decode()
        })
    }

    /// A member of the object as a `T` of the caller's own, which is the default if there is none.
    pub(crate) fn decode_member<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T> {
        self.outlined().member(key).map_or(Ok(T::default()), json::or_default).map_err(|error| self.unreadable(&error))
    }

    /// The `T` that is kept with this version, made by `decode` if there is none yet.
    fn decoded<T: Send + Sync + 'static>(&self, decode: impl Fn() -> serde_json::Result<T>) -> Result<&T> {
        self.views.get_or_decode(decode).map_err(|error| self.unreadable(&error))
    }

    #[cold]
    fn unreadable(&self, error: &serde_json::Error) -> Error {
        Error::new(format!("{} cannot be read: {}", self.key(), json::without_position(error)))
    }

    /// The same version without what has been decoded from it, for a caller that keeps it long and reads it seldom.
    pub(crate) fn without_views(&self) -> Self {
        Self { version: self.version.clone(), views: Arc::default() }
    }

    pub(crate) fn forget_views(&mut self) {
        if !self.views.is_empty() {
            self.views = Arc::default();
        }
    }

    /// The object together with its view as a `T`.
    ///
    /// # Errors
    /// If the object does not fit `T`.
    pub fn typed<T: DeserializeOwned + Send + Sync + 'static>(&self) -> Result<Typed<'_, T>> {
        Ok(Typed::new(self, self.view()?))
    }

    /// An owner reference that names this object as the controller.
    pub fn controller_ref(&self) -> OwnerRef {
        OwnerRef {
            api_version: self.version.api_version.clone(),
            kind: self.kind().name().into(),
            name: self.name().into(),
            uid: self.meta().uid.clone(),
            controller: Some(true),
            block_owner_deletion: Some(true),
        }
    }

    /// Another version of this object, made from a changed [`Object::tree`] and in the same shape.
    pub(crate) fn with_tree(&self, tree: &Value) -> Result<Self> {
        let cluster = self.key().cluster();
        if self.is_old() {
            return Self::from_tree(cluster, &old_api::from_v1(tree, self.api_version())?);
        }
        Self::from_tree(cluster, tree)
    }

    /// Whether the object is terminating, and no finalizer or grace period is left.
    pub(crate) fn is_due_for_removal(&self) -> bool {
        let meta = self.meta();
        let holds_contents = || self.view::<Namespace>().is_ok_and(|namespace| !namespace.spec.finalizers.is_empty());
        meta.is_terminating()
            && meta.finalizers.is_empty()
            && meta.deletion_grace_seconds.unwrap_or(0) == 0
            && !(self.kind() == Kind::NAMESPACE && holds_contents())
    }

    /// Whether our API server wrote the object with all its defaults and no empty values, so that it can skip that work.
    pub(crate) fn is_normalized(&self) -> bool {
        self.version.is_normalized
    }

    /// Marks a new object, which nobody shares yet, as normalized.
    pub(crate) fn into_normalized(mut self) -> Self {
        Arc::get_mut(&mut self.version).into_iter().for_each(|version| version.is_normalized = true);
        self
    }

    /// Whether the object is of 2015's API. Only code that reads, stores or serves objects asks; see `old_api::rules`.
    pub(crate) fn is_old(&self) -> bool {
        self.version.converted.is_some()
    }

    /// The text of the `v1` form, and its outline.
    pub(crate) fn outlined(&self) -> Outlined<'_> {
        Outlined {
            json: self.version.converted.as_deref().map_or_else(|| self.text(), Cow::from),
            outline: self.outline(),
        }
    }

    pub(crate) fn outline(&self) -> &Outline {
        &self.version.outline
    }

    /// What a new version starts from. It has no text yet.
    pub(super) fn header(&self) -> Header {
        let (namespace, name) = self.key().texts();
        let (api_version, kind) = (self.version.api_version.clone(), Text::new_static(self.kind().name()));
        let (meta, has_annotations) = (self.meta().clone(), self.version.has_annotations);
        Header { api_version, kind, namespace, name, meta, has_annotations, ..Header::default() }
    }

    /// Lets a new object share the key of an `earlier` version. Shared keys are told to be equal at a glance.
    pub(super) fn share_key_with(&mut self, earlier: &Self) {
        let version = Arc::get_mut(&mut self.version).filter(|version| version.key == *earlier.key());
        version.into_iter().for_each(|version| version.key = earlier.key().clone());
    }

    pub(super) fn unshared_json(&mut self) -> Option<&mut Json> {
        Arc::get_mut(&mut self.version).map(|version| &mut version.json)
    }
}

/// Objects are equal when they are in the same place and have the same JSON text.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        let may_be_equal = self.meta().resource_version == other.meta().resource_version && self.key() == other.key();
        Arc::ptr_eq(&self.version, &other.version) || (may_be_equal && self.text() == other.text())
    }
}

impl Eq for Object {}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.json())
    }
}

impl Header {
    pub fn into_object(mut self, cluster: Cluster) -> ScanResult<Object> {
        let offset = self.offset;
        let invalid = |problem: String| ScanError { offset, kind: ScanErrorKind::Invalid(problem) };
        if self.json.len() > MAX_OBJECT_BYTES {
            return Err(invalid(format!("is larger than the limit of {} MiB", MAX_OBJECT_BYTES >> 20)));
        }
        if self.kind.is_empty() {
            return Err(invalid("has no `kind`".into()));
        }
        let kind = Kind::of(&self.api_version, &self.kind);
        let mut converted = None;
        if old_api::is_old(&self.api_version, kind) {
            Cursor::new(self.json.as_bytes()).skip().map_err(|error| ScanError { offset, ..error })?;
            let old: Value = json::decode(&self.json).map_err(|error| invalid(error.to_string()))?;
            let text = old_api::to_v1(&old).map_err(|error| invalid(error.to_string()))?.to_string();
            let v1 = Self::read(&mut Cursor::new(text.as_bytes())).map_err(|error| ScanError { offset, ..error })?;
            (self.namespace, self.name, self.meta, converted) = (v1.namespace, v1.name, v1.meta, Some(v1.json));
            (self.outline, self.has_annotations) = (v1.outline, v1.has_annotations);
        }
        if self.name.is_empty() {
            return Err(invalid("has no `metadata.name`".into()));
        }
        let version = Version {
            key: Key::of_texts(cluster, kind, self.namespace, self.name),
            api_version: self.api_version,
            meta: self.meta,
            json: Json::Whole(self.json),
            converted,
            outline: self.outline,
            is_normalized: false,
            has_annotations: self.has_annotations,
        };
        Ok(Object { version: version.into(), views: Arc::default() })
    }
}
