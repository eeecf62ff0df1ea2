//! What the program has asked for and printed, for `bench`, for choosing faults, and for explaining a failure.

use std::collections::VecDeque;

use super::process::Output;
use crate::display::shortened;
use crate::error::Error;
use crate::live::serve::Answered;
use crate::scenario::program::Usage;

const SHOWN_REQUESTS: usize = 8;
const SHOWN_LINES: usize = 12;
const MAX_LINE_LENGTH: usize = 240;

#[derive(Default)]
pub(super) struct Journal {
    pub usage: Usage,
    pub output: Output,
    last_requests: VecDeque<String>,
}

impl Journal {
    pub fn enter(&mut self, request: &str, Answered { code, tap, has_changed }: &Answered) {
        self.usage.requests += 1;
        if tap.write.is_some() {
            if tap.has_version {
                self.usage.writes_with_version.push(self.usage.writes);
            }
            self.usage.writes += 1;
            self.usage.needless_writes += u64::from(*code < 400 && !has_changed);
            self.usage.refused_writes += u64::from(*code >= 400);
        }
        let fault = tap.struck.map(|r#type| format!(" (fault: {type})")).unwrap_or_default();
        self.last_requests.push_back(format!("{code} {request}{fault}"));
        if self.last_requests.len() > SHOWN_REQUESTS {
            self.last_requests.pop_front();
        }
    }

    pub fn explain(&self, error: Error) -> Error {
        let note = |error: Error, (heading, lines): (&str, Vec<String>)| {
            let indented = |line| format!("\n  {}", shortened(line, MAX_LINE_LENGTH));
            if lines.is_empty() {
                error
            } else {
                error.note(heading.to_owned() + &String::from_iter(lines.into_iter().map(indented)))
            }
        };
        let requests = ("the controller's last requests:", self.last_requests.clone().into());
        [requests, ("the end of its output:", self.output.last_lines(SHOWN_LINES))].into_iter().fold(error, note)
    }
}
