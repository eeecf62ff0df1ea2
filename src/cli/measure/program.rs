//! `kreplay bench` with `--controller`: what the program does in each step.
#![expect(clippy::disallowed_methods, reason = "steps are timed")]

use std::io::{self, Write};
use std::time::Instant;

use serde::Serialize;

use crate::analysis::write_aligned;
use crate::display::{printable, shortened};
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::explore::step_sentence;
use crate::scenario::Scenario;
use crate::scenario::program::{Launcher, Usage};

const MAX_STEP_LENGTH: usize = 60;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Measurement {
    start_up: Row,
    steps: Vec<Row>,
    /// Of the steps, without the start-up.
    pub total: Row,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Row {
    step: String,
    requests: u64,
    writes: u64,
    no_op_writes: u64,
    refused_writes: u64,
    processor_seconds: Option<f64>,
    pub seconds: f64,
}

pub(super) fn measure(scenario: &Scenario, registry: &Registry, launcher: &dyn Launcher) -> Result<Measurement> {
    if scenario.lists_faults() {
        return Err(Error::new("lists faults").at(scenario.path.display()).help("run it with `kreplay test`"));
    }
    let mut simulation = scenario.simulation(registry)?;
    let mut marks = vec![(Usage::default(), Instant::now())];
    scenario.run_with(&mut simulation, launcher, &mut |usage| marks.push((usage.clone(), Instant::now())))?;
    let row = |step: &str, from: usize, to: usize| {
        let ((before, began), (after, ended)) = (&marks[from], &marks[to]);
        let used = after.processor_time.map(|time| time - before.processor_time.unwrap_or_default());
        Row {
            step: shortened(printable(step).into(), MAX_STEP_LENGTH),
            requests: after.requests - before.requests,
            writes: after.writes - before.writes,
            no_op_writes: after.needless_writes - before.needless_writes,
            refused_writes: after.refused_writes - before.refused_writes,
            processor_seconds: used.map(|time| time.as_secs_f64()),
            seconds: (*ended - *began).as_secs_f64(),
        }
    };
    let step = |index: usize| row(&step_sentence(scenario, &simulation, index), index + 1, index + 2);
    let steps = (0..scenario.file.steps.len()).map(step).collect();
    Ok(Measurement { start_up: row("start-up", 0, 1), steps, total: row("all steps", 1, marks.len() - 1) })
}

pub(super) fn write_text(out: &mut dyn Write, Measurement { start_up, steps, total }: &Measurement) -> io::Result<()> {
    let milliseconds = |seconds: f64| format!("{:.0}ms", seconds * 1e3);
    let cells = |row: &Row| {
        let counts = [row.requests, row.writes, row.no_op_writes, row.refused_writes].map(|count| count.to_string());
        let times = [row.processor_seconds.map_or("-".into(), milliseconds), milliseconds(row.seconds)];
        [row.step.clone()].into_iter().chain(counts).chain(times).collect()
    };
    let heading = ["STEP", "REQUESTS", "WRITES", "NO-OP", "REFUSED", "CPU", "TIME"].map(String::from).to_vec();
    let rows = [start_up].into_iter().chain(steps).chain([total]).map(cells);
    write_aligned(out, [heading].into_iter().chain(rows).collect::<Vec<_>>())
}
