//! Whole runs side by side, with results that do not depend on how many.
#![expect(clippy::disallowed_methods, reason = "this is the one place that starts threads for runs")]

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::{Mutex, mpsc};
use std::thread;

/// CEL is parsed by recursion, for which a thread's default stack is too small.
const STACK_BYTES: usize = 64 << 20;

/// Does `work` on `jobs` items at a time, each thread with its own copy of `state`. Hands the results
/// to `done` in the order of the items, until that breaks.
pub(crate) fn in_order<S: Clone + Send, I: Send, T: Send, B>(
    items: impl Iterator<Item = I> + Send,
    jobs: NonZeroUsize,
    state: &S,
    work: impl Fn(&S, I) -> T + Sync,
    mut done: impl FnMut(T) -> ControlFlow<B>,
) -> io::Result<Option<B>> {
    let threads = jobs.get().min(items.size_hint().1.unwrap_or(usize::MAX));
    let items = Mutex::new(items.enumerate());
    let (next, work) = (&|| items.lock().ok()?.next(), &work);
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for (sender, state) in vec![(sender, state.clone()); threads] {
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                std::iter::from_fn(next).try_for_each(|(index, item)| sender.send((index, work(&state, item))).ok())
            })?;
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (index, result) in receiver {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                if let ControlFlow::Break(last) = done(result) {
                    return Ok(Some(last));
                }
                due += 1;
            }
        }
        Ok(None)
    })
}

/// Does `work` with as much stack as [`in_order`] gives.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
