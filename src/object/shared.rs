//! A cache of decoded JSON that many objects repeat exactly, such as the labels of a workload's pods.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::fmt;
use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use foldhash::fast::FixedState;
use serde::de::{DeserializeOwned, Error, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::json::without_position;

/// The size of the cache. A new entry evicts the one in its slot.
const SLOTS: usize = 2048;

/// Longer texts are not cached, which bounds the cache's memory.
const MAX_TEXT_BYTES: usize = 8192;

type Slot = Option<(Box<str>, Box<dyn Any>)>;

thread_local! {
    static RECENT: RefCell<Vec<Slot>> = RefCell::new(std::iter::repeat_with(|| None).take(SLOTS).collect());
}

/// The result of `decode`, from the cache if the same `text` was decoded recently.
pub(super) fn memoized<T: Clone + 'static, E>(text: &str, decode: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    if text.len() > MAX_TEXT_BYTES {
        return decode();
    }
    let slot = FixedState::default().hash_one((TypeId::of::<T>(), text)) as usize % SLOTS;
    let known = RECENT.with_borrow(|recent| {
        recent[slot].as_ref().filter(|(known, _)| **known == *text)?.1.downcast_ref::<T>().cloned()
    });
    known.map_or_else(
        || {
            let value = decode()?;
            RECENT.with_borrow_mut(|recent| recent[slot] = Some((text.into(), Box::new(value.clone()))));
            Ok(value)
        },
        Ok,
    )
}

/// A part of a view that other views may hold too.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    /// Another handle. `clone` copies the value, as callers that edit it expect.
    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// When asked for a newtype of this name, the outline's deserializer passes the raw JSON, which is the cache's key.
pub(super) const AS_TEXT: &str = "kreplay::Shared";

impl<'de, T: DeserializeOwned + 'static> Deserialize<'de> for Shared<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Memoized<T>(PhantomData<T>);
        impl<'de, T: DeserializeOwned + 'static> Visitor<'de> for Memoized<T> {
            type Value = Arc<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("JSON")
            }

            fn visit_str<E: Error>(self, json: &str) -> Result<Arc<T>, E> {
                let value = memoized(json, || serde_json::from_str(json).map(Arc::new));
                value.map_err(|error| E::custom(without_position(&error)))
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Arc<T>, D::Error> {
                self.visit_str(Box::<RawValue>::deserialize(deserializer)?.get())
            }
        }
        deserializer.deserialize_newtype_struct(AS_TEXT, Memoized(PhantomData)).map(Self)
    }
}
