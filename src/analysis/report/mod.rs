//! One HTML file that shows a trace, and works offline.

mod lanes;

use std::io::{self, Write};

pub(crate) use lanes::Lanes;
use serde_json::json;

use super::Verdict;
use super::json::escape_in_strings;
use crate::object::Time;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("script.js");

/// Writes the report of a trace that spans `start` to `end`.
pub(crate) fn write_report(
    out: &mut dyn Write,
    verdict: &Verdict,
    lanes: &Lanes,
    (start, end): (Time, Time),
) -> io::Result<()> {
    let data = json!({"start": start, "end": end, "conclusion": verdict.conclusion(), "verdict": verdict, "timeline": lanes.json()});
    // With no `<` in it, nothing from the trace can end the element or open a comment.
    let data = escape_in_strings(&data.to_string(), |character| character == '<');
    let page = PAGE.replacen("/* STYLE */", STYLE, 1).replacen("/* SCRIPT */", SCRIPT, 1);
    out.write_all(page.replacen("\"DATA\"", &data, 1).as_bytes())
}
