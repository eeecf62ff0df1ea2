//! One scenario's result, with its snapshots compared.

use std::path::{Path, PathBuf};
use std::time::Duration;

use diffy::{DiffOptions, Line};

use crate::display::printable;
use crate::error::{Error, Result};
use crate::object::Map;
use crate::scenario::{Snapshot, TestResult, TestRun};

const CONTEXT_LINES: usize = 4;

pub(super) struct Case {
    pub path: String,
    /// Empty if the file could not be read.
    pub name: String,
    pub status: Status,
    pub time: Duration,
    /// The part of that time that went to `wait` steps.
    pub waited: Duration,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Passed,
    Failed,
    Skipped,
    Unreadable,
}

/// Something to tell about a case. It is safe to print.
pub(super) struct Remark {
    pub message: String,
    /// A unified diff, or nothing.
    pub diff: String,
}

pub(super) struct SnapshotChecker {
    update: bool,
    /// The scenario that each snapshot file belongs to.
    owners: Map<PathBuf, PathBuf>,
}

impl SnapshotChecker {
    pub fn new(update: bool) -> Self {
        Self { update, owners: Map::default() }
    }

    pub fn case(&mut self, path: &Path, outcome: Result<(String, TestRun)>, time: Duration) -> Case {
        let (name, waited) =
            outcome.as_ref().map(|(name, test_run)| (printable(name).into(), test_run.waited)).unwrap_or_default();
        let warnings = outcome.iter().flat_map(|(_, test_run)| &test_run.warnings);
        let mut remarks: Vec<Remark> = warnings.cloned().map(Remark::from).collect();
        let (status, results) = match outcome.map(|(_, test_run)| test_run.result) {
            Err(error) => (Status::Unreadable, vec![error.into()]),
            Ok(TestResult::Failed(error)) => (Status::Failed, vec![error.into()]),
            Ok(TestResult::Skipped(reason)) => (Status::Skipped, vec![Error::new(reason).into()]),
            Ok(TestResult::Passed(snapshots)) => {
                let results: Vec<_> = snapshots.iter().map(|snapshot| self.compare(path, snapshot)).collect();
                let status = if results.iter().all(Result::is_ok) { Status::Passed } else { Status::Failed };
                (status, results.into_iter().filter_map(|result| result.unwrap_or_else(Some)).collect())
            }
        };
        remarks.extend(results);
        Case { path: printable(&path.to_string_lossy()).into(), name, status, time, waited, remarks }
    }

    fn compare(&mut self, scenario: &Path, snapshot: &Snapshot) -> Result<Option<Remark>, Remark> {
        let file = snapshot.path();
        let here = std::env::current_dir().unwrap_or_default();
        let shown = file.strip_prefix(here).unwrap_or(&file).display();
        let owner = self.owners.entry(file.clone()).or_insert_with(|| scenario.into());
        if owner != scenario {
            let error = Error::new(format!("is the snapshot of {} too", owner.display())).at(shown);
            return Err(error.help("rename one of the two").into());
        }
        let taken = snapshot.taken();
        let (problem, diff) = match snapshot.stored() {
            Ok(Some(stored)) if stored == taken => return Ok(None),
            _ if self.update => {
                return Ok(snapshot.store().map(|()| Some(Error::new(format!("wrote {shown}")).into()))?);
            }
            Ok(Some(stored)) => ("has changed", diff(&stored, &taken)),
            Ok(None) => ("is missing", diff("", &taken)),
            Err(error) => return Err(error.into()),
        };
        let error = Error::new(format!("the snapshot `{}` {problem}", snapshot.name)).at(shown);
        Err(Remark { diff, ..error.help("if the lines with + are right, pass --update").into() })
    }
}

impl From<Error> for Remark {
    fn from(error: Error) -> Self {
        Self { message: error.to_string(), diff: String::new() }
    }
}

/// Each hunk is headed by the object that its first change lies in.
pub(super) fn diff(stored: &str, taken: &str) -> String {
    let mut text = String::new();
    for hunk in DiffOptions::new().set_context_len(CONTEXT_LINES).create_patch(stored, taken).hunks() {
        let unchanged = hunk.lines().iter().take_while(|line| matches!(line, Line::Context(_))).count();
        let above = taken.lines().take(hunk.new_range().start().saturating_sub(1) + unchanged);
        let object = above.filter_map(|line| line.strip_prefix("--- # ")).last().unwrap_or_default();
        text += format!("@@ -{} +{} @@ {}", hunk.old_range(), hunk.new_range(), printable(object)).trim_end();
        text.push('\n');
        for line in hunk.lines() {
            let (mark, line) = match line {
                Line::Context(line) => (' ', line),
                Line::Delete(line) => ('-', line),
                Line::Insert(line) => ('+', line),
            };
            text += &format!("{mark}{}\n", printable(line.trim_end_matches('\n')));
        }
    }
    text
}
