//! A verdict as text and as JUnit XML.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::reactions::Timing;
use super::verdict::ReconcilerStatus;
use super::{Notice, Verdict};
use crate::analysis::table::write_aligned;
use crate::analysis::{Hints, Severity, counted};
use crate::display::printable;

/// The most lines of one list in text. JSON has them all.
const MAX_LINES: usize = 25;

impl Verdict {
    /// `with_controllers` adds how fast each controller was, and the reconcilers of systems that the cluster lacks.
    pub fn write_text(&self, out: &mut dyn Write, hints: &Hints<'_>, with_controllers: bool) -> io::Result<()> {
        writeln!(out, "{}", self.trace)?;
        self.problems.iter().try_for_each(|problem| problem.write_text(out, hints))?;
        write_section(
            out,
            "Undecided when the trace ended",
            self.undecided.iter().map(|notice| notice.worded(hints.clock)),
        )?;
        write_section(out, "Reported by reconcilers", self.reports.iter().cloned())?;

        let busy: Vec<_> = self.reconcilers.iter().filter_map(timing_row).collect();
        if with_controllers && !busy.is_empty() {
            writeln!(out)?;
            let heading = ["Controller", "Median", "99th", "Worst", "Writes explained"].map(String::from).into();
            write_aligned(out, [heading].into_iter().chain(busy))?;
        }
        let mut unchecked = self.unchecked.clone();
        unchecked.retain(|line| with_controllers || !self.absent_add_ons.contains(line));
        write_section(out, "Not checked", unchecked.into_iter())?;
        writeln!(out, "\n{}", self.conclusion())
    }

    pub fn conclusion(&self) -> String {
        let checked = self.reconcilers.iter().filter(|status| status.mode == "shadows").count() as u64;
        let findings = match self.findings.len() as u64 {
            0 if checked == 0 => "No controller could be checked".into(),
            0 if self.has_blind_spots => "No finding, but the trace leaves too much unknown for an all-clear".into(),
            0 => format!("No finding against the {} checked", counted(checked, "controller")),
            findings => format!("{} against controllers", counted(findings, "finding")),
        };
        let count = |severity| self.problems.iter().filter(|problem| problem.severity == severity).count() as u64;
        let outages = (count(Severity::Outage), counted(count(Severity::Outage), "outage"));
        let others = [(Severity::Degraded, "degraded"), (Severity::Stuck, "stuck")];
        let others = others.map(|(severity, word)| (count(severity), format!("{} {word}", count(severity))));
        let kinds: Vec<String> = [outages].into_iter().chain(others).filter(|it| it.0 > 0).map(|it| it.1).collect();
        match self.problems.len() as u64 {
            0 => format!("No problem seen. {findings}."),
            problems => format!("{}: {}. {findings}.", counted(problems, "problem"), kinds.join(", ")),
        }
    }

    /// A test for each reconciler and one for the invariants. Symptoms fail nothing, and are the suite's output.
    pub fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
        let text = |notices: &mut dyn Iterator<Item = &Notice>| {
            notices.map(|notice| printable(&notice.to_string()).into_owned()).collect::<Vec<_>>()
        };
        let case = |name: Option<&'static str>, reason: Option<&String>| {
            let failures = text(&mut self.findings.iter().filter(|finding| finding.reconciler() == name));
            let mut status = match (failures.first(), reason) {
                (Some(_), _) => TestCaseStatus::non_success(NonSuccessKind::Failure),
                (None, Some(_)) => TestCaseStatus::skipped(),
                (None, None) => TestCaseStatus::success(),
            };
            if let Some(message) = failures.first().or(reason) {
                status.set_message(message.as_str()).set_description(failures.join("\n"));
            }
            TestCase::new(name.unwrap_or("invariants"), status)
        };
        let mut suite = TestSuite::new("kreplay verify");
        suite.add_test_cases(self.reconcilers.iter().map(|status| case(Some(status.name), status.reason.as_ref())));
        suite.add_test_case(case(None, None)).set_system_out(text(&mut self.symptoms.iter()).join("\n"));
        let mut report = Report::new("kreplay");
        out.write_all(report.add_test_suite(suite).to_string().map_err(io::Error::other)?.as_bytes())
    }
}

fn timing_row(
    ReconcilerStatus { name, timing: Timing { reaction, explained_writes, recorded_writes }, .. }: &ReconcilerStatus,
) -> Option<Vec<String>> {
    let time =
        |millis: u64| if millis < 1000 { format!("{millis}ms") } else { format!("{:.1}s", millis as f64 / 1000.0) };
    let times = reaction.map_or(["-"; 3].map(String::from), |it| [it.median_ms, it.p99_ms, it.worst_ms].map(time));
    let writes =
        recorded_writes.map_or(explained_writes.to_string(), |recorded| format!("{explained_writes} of {recorded}"));
    (recorded_writes.unwrap_or(*explained_writes) > 0)
        .then(|| [name.to_string()].into_iter().chain(times).chain([writes]).collect())
}

fn write_section(out: &mut dyn Write, title: &str, lines: impl ExactSizeIterator<Item = String>) -> io::Result<()> {
    if lines.len() > 0 {
        writeln!(out, "\n{title}")?;
    }
    write_lines(out, lines)
}

fn write_lines(out: &mut dyn Write, lines: impl ExactSizeIterator<Item = String>) -> io::Result<()> {
    let left_out = lines.len().saturating_sub(MAX_LINES);
    lines.take(MAX_LINES).try_for_each(|line| writeln!(out, "  {}", printable(&line)))?;
    if left_out > 0 {
        writeln!(out, "  and {left_out} more; narrow the view with -n, --kind or -l, or see -o json")?;
    }
    Ok(())
}
