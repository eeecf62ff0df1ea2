//! What has been decoded from one version of an object.

use std::any::Any;
use std::cell::Cell;
use std::sync::OnceLock;

thread_local! {
    static DECODED: Cell<usize> = const { Cell::new(0) };
}

/// How many views this thread has decoded since it last asked.
pub(crate) fn take_count_of_views() -> usize {
    DECODED.take()
}

/// A list that only grows, and so needs no lock to read.
#[derive(Default)]
pub(super) struct Views(OnceLock<Box<Entry<dyn Any + Send + Sync>>>);

struct Entry<T: ?Sized> {
    rest: Views,
    view: T,
}

impl Views {
    pub fn is_empty(&self) -> bool {
        self.0.get().is_none()
    }

    /// The `T` of the list, which `decode` makes if there is none yet.
    pub fn get_or_decode<T: Send + Sync + 'static, E>(&self, decode: impl Fn() -> Result<T, E>) -> Result<&T, E> {
        let mut views = self;
        loop {
            let entry = match views.0.get() {
                Some(entry) => entry,
                None => views.put(Box::new(Entry { rest: Self::default(), view: decode()? })),
            };
            match entry.view.downcast_ref() {
                Some(view) => return Ok(view),
                None => views = &entry.rest,
            }
        }
    }

    /// Another thread may have been first.
    fn put(&self, entry: Box<Entry<dyn Any + Send + Sync>>) -> &Entry<dyn Any + Send + Sync> {
        DECODED.set(DECODED.get() + 1);
        self.0.get_or_init(|| entry)
    }
}
