//! Results for CI.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::case::{Case, Status};
use crate::display::printable;

pub(super) fn write(out: &mut dyn Write, cases: &[Case], time: Duration) -> io::Result<()> {
    let mut suite = TestSuite::new("scenarios");
    suite.set_time(time).add_test_cases(cases.iter().map(test_case));
    let mut report = Report::new("kreplay test");
    report.set_time(time).add_test_suite(suite);
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}

fn test_case(case: &Case) -> TestCase {
    let mut status = match case.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Skipped => TestCaseStatus::skipped(),
        Status::Unreadable => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let details: String = case.remarks.iter().map(|remark| format!("{}\n{}", remark.message, remark.diff)).collect();
    let details: String = details.lines().map(|line| format!("{}\n", printable(line))).collect();
    status.set_message(details.lines().next().unwrap_or_default()).set_description(details.as_str());
    let mut test = TestCase::new(&*printable(if case.name.is_empty() { &case.path } else { &case.name }), status);
    test.set_classname(&*printable(&case.path)).set_time(case.time);
    test
}
