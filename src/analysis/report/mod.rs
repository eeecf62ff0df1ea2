//! One HTML file that shows a trace, and works offline.

mod contents;
mod delta;
mod lane;
mod lanes;
mod page;

use std::io::{self, Write};

pub(crate) use lanes::Lanes;
use serde_json::json;

use super::{Clock, Verdict};
use crate::error::Error;
use crate::object::Time;
use crate::store::Filter;

/// All that a report shows.
pub(crate) struct Report<'a> {
    /// The times of the trace's start and end.
    pub span: (Time, Time),
    pub clock: &'a Clock,
    pub events: u64,
    /// That of the chosen namespaces, whatever the kinds and labels.
    pub conclusion: &'a str,
    pub verdict: &'a Verdict,
    pub lanes: &'a Lanes,
    pub filter: &'a Filter,
    /// What `--ignore` took out of the verdict.
    pub ignored: &'a [String],
    pub warnings: &'a [Error],
}

impl Report<'_> {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Filter { namespaces, kinds, selector } = self.filter;
        let worst = self.verdict.problems.iter().map(|it| json!({"from": it.worst.1, "until": it.worst.2}));
        let data = json!({
            "start": self.span.0,
            "end": self.span.1,
            "zone": self.clock.format(self.span.0, "%:Q"),
            "events": self.events,
            "conclusion": self.conclusion,
            "verdict": self.verdict,
            "worst": worst.collect::<Vec<_>>(),
            "timeline": self.lanes.pack()?,
            "filter": {"namespaces": namespaces, "kinds": kinds, "selector": selector.to_string()},
            "ignored": self.ignored,
            "warnings": self.warnings.iter().map(Error::to_string).collect::<Vec<_>>(),
        });
        page::write_page(out, &data.to_string())
    }
}
