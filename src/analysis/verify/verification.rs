//! `kreplay verify` for programs.

use std::fmt;
use std::time::Duration;

use jiff::tz::TimeZone;
use serde::Serialize;

use super::{Notice, Scrutiny, Selection, Verdict};
use crate::analysis::{Clock, Hints, Lanes};
use crate::engine::Replay;
use crate::error::{Error, Result};
use crate::object::Time;
use crate::store::Filter;

/// What [`Replay::verify`] found. It prints as `kreplay verify` does, and serializes as with `-o json`,
/// problems included. Unlike the command, it does not hide the contents of Secrets.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Verification {
    verdict: Verdict,
    /// When the replay began and ended.
    #[serde(skip)]
    span: (Time, Time),
}

impl Replay<'_> {
    /// Replays, and holds the real controllers to what their shadows want. A controller may be late, and an object
    /// unwell, for `tolerance`; the command line's default is 15s.
    ///
    /// ```
    /// # use kreplay::{Registry, Replay, Trace};
    /// # use std::time::Duration;
    /// let trace = Trace::open("recordings/stalled-controllers/watch.jsonl.zst")?;
    /// let verification = Replay::new(&trace, &Registry::built_in()).verify(Duration::from_secs(15))?;
    /// assert!(verification.findings().iter().any(|finding| finding.reconciler() == Some("endpoints")));
    /// # Ok::<(), kreplay::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Replay::run`].
    pub fn verify(self, tolerance: Duration) -> Result<Verification> {
        let run = self.verified(tolerance, Scrutiny::EveryWrite, &[], None::<Lanes>)?;
        let everything =
            Selection { filter: &Filter::default(), ignored: &[], from: Time::default(), clock: &Clock::UTC };
        let verdict = Verdict::new(&run.engine.observer().0, &run, &everything);
        Ok(Verification { verdict, span: (run.start(), run.engine.now()) })
    }
}

impl Verification {
    /// Where a controller fell behind or left a wrong value, and changes that cannot happen. The earliest is first.
    pub fn findings(&self) -> &[Notice] {
        &self.verdict.findings
    }

    /// What users suffered, whether or not a controller was at fault.
    pub fn symptoms(&self) -> &[Notice] {
        &self.verdict.symptoms
    }

    /// What could not be checked, a sentence each. The lack of findings says nothing of these.
    pub fn unchecked(&self) -> &[String] {
        &self.verdict.unchecked
    }

    /// Reasons to doubt the findings.
    pub fn warnings(&self) -> &[Error] {
        &self.verdict.warnings
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((start, end), mut text) = (self.span, Vec::new());
        let hints = Hints { clock: &Clock::new(TimeZone::UTC, start, end), end, trace: "TRACE" };
        self.verdict.write_text(&mut text, &hints, false).map_err(|_| fmt::Error)?;
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
