//! A progress bar for work that takes long, on a terminal only.
#![allow(clippy::disallowed_methods, reason = "the bar is drawn by a thread that only reads a counter")]

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::trace::Trace;

/// Work that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_secs(2);

const REDRAW: Duration = Duration::from_millis(100);

/// Shows a bar on standard error until it is dropped. Drop it before printing anything.
#[must_use]
pub(super) struct Progress(Option<(Sender<()>, JoinHandle<()>)>);

impl Progress {
    /// Follows each pass over `trace`.
    pub fn of_reading(trace: &Trace) -> Self {
        let (size, read) = trace.meter();
        Self::show("Reading", size, read)
    }

    /// A bar, and a function by which any thread adds to what is done of `total`.
    pub fn counting(label: &'static str, total: u64) -> (Self, impl Fn(u64) + Sync) {
        let done = Arc::new(AtomicU64::new(0));
        let shown = done.clone();
        let bar = Self::show(label, total, move || shown.load(Ordering::Relaxed));
        (bar, move |amount| _ = done.fetch_add(amount, Ordering::Relaxed))
    }

    /// Follows `done`, which says how much of `total` is done. It may go back, as it does for a second pass.
    pub fn show(label: &'static str, total: u64, done: impl Fn() -> u64 + Send + 'static) -> Self {
        Self(io::stderr().is_terminal().then(|| {
            let (end, ended) = mpsc::channel();
            let goes_on = move |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            let draw = move || {
                if !goes_on(PATIENCE) {
                    return;
                }
                let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%");
                let bar = ProgressBar::new(total).with_prefix(label).with_style(style.expect("the template is valid"));
                while goes_on(REDRAW) {
                    bar.set_position(done());
                }
                bar.finish_and_clear();
            };
            (end, thread::spawn(draw))
        }))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((end, drawing)) = self.0.take() {
            drop(end);
            let _ = drawing.join();
        }
    }
}
