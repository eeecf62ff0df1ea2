//! Running a scenario several times, to see whether it is flaky.

use std::num::NonZeroUsize;

use super::case::diff;
use crate::error::Error;
use crate::scenario::{TestResult, TestRun};

/// The first run, if all pass with its snapshots. Otherwise the first that does not, as a failure.
pub(super) fn repeat(times: NonZeroUsize, run: impl Fn() -> TestRun) -> TestRun {
    let first = run();
    let TestResult::Passed(snapshots) = &first.result else { return first };
    for number in 2..=times.get() {
        let later = run();
        let error = match &later.result {
            TestResult::Failed(error) => {
                error.clone().note(format!("it is flaky: this is run {number} of {times}, and those before it passed"))
            }
            TestResult::Skipped(_) => continue,
            TestResult::Passed(again) => {
                let Some((before, after)) = snapshots.iter().zip(again).find(|(one, other)| one != other) else {
                    continue;
                };
                Error::new(format!(
                    "the snapshot `{}` is flaky: run {number} of {times} differs from the first",
                    before.name
                ))
                .note(diff(&before.taken(), &after.taken()))
                .help("let an `expect` before it wait for the controller's timers, or `mask` what it picks at random")
            }
        };
        return TestRun { result: TestResult::Failed(error), ..later };
    }
    first
}
