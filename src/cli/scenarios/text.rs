//! Results for people.

use std::io::{self, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use super::case::{Case, Status};

pub(super) const INDENT: &str = "      ";

/// Begins the line about the scenario at `path`.
pub(super) fn write_status(out: &mut dyn Write, status: Status, path: &str) -> io::Result<()> {
    let (word, style) = match status {
        Status::Passed => ("ok", coloured(AnsiColor::Green)),
        Status::Failed => ("FAIL", coloured(AnsiColor::Red)),
        Status::Skipped => ("skip", coloured(AnsiColor::Yellow)),
        Status::Unreadable => ("ERROR", coloured(AnsiColor::Red)),
    };
    write!(out, "{style}{word:5}{style:#} {path}")
}

pub(super) fn write_case(out: &mut dyn Write, case: &Case) -> io::Result<()> {
    write_status(out, case.status, &case.path)?;
    match case.status {
        Status::Unreadable => writeln!(out)?,
        Status::Skipped => writeln!(out, ": {}", case.name)?,
        _ => writeln!(out, ": {} ({})", case.name, brief(case.time))?,
    }
    for remark in &case.remarks {
        remark.message.lines().try_for_each(|line| writeln!(out, "{INDENT}{line}"))?;
        for line in remark.diff.lines() {
            let style = match line.chars().next() {
                Some('+') => coloured(AnsiColor::Green),
                Some('-') => coloured(AnsiColor::Red),
                Some('@') => coloured(AnsiColor::Cyan),
                _ => Style::new(),
            };
            writeln!(out, "{INDENT}{style}{line}{style:#}")?;
        }
    }
    out.flush()
}

pub(super) fn write_summary(out: &mut dyn Write, cases: &[Case], time: Duration) -> io::Result<()> {
    let count = |status| cases.iter().filter(|case| case.status == status).count();
    let (passed, skipped) = (count(Status::Passed), count(Status::Skipped));
    let failed = cases.len() - passed - skipped;
    write!(out, "\n{passed} passed, {failed} failed, {skipped} skipped in {}", brief(time))?;

    let waited: Duration = cases.iter().map(|case| case.waited).sum();
    if !waited.is_zero() {
        let total = cases.iter().map(|case| case.time).sum();
        write!(out, " (the scenarios add up to {}, of which {} is `wait` steps)", brief(total), brief(waited))?;
    }
    writeln!(out)
}

fn coloured(colour: AnsiColor) -> Style {
    if AutoStream::choice(&io::stdout()) == ColorChoice::Never { Style::new() } else { colour.on_default() }
}

pub(super) fn brief(time: Duration) -> String {
    if time.as_secs() == 0 { format!("{}ms", time.as_millis()) } else { format!("{:.1}s", time.as_secs_f64()) }
}
