//! What `kreplay explore` prints.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::case::Status;
use super::text::{INDENT, brief, write_status};
use crate::analysis::counted;
use crate::display::printable;
use crate::error::Error;
use crate::explore::Exploration;
use crate::object::Map;

const LEEWAY: &str =
    "If a step only came too soon, put an `expect` before it. If this ending is right too, use `explore.mayDiffer`.";

pub(super) struct Explored {
    pub path: PathBuf,
    pub outcome: Outcome,
    pub time: Duration,
}

pub(super) enum Outcome {
    Explored {
        exploration: Box<Exploration>,
        saved: Option<PathBuf>,
    },
    /// It fails without faults, or a reconciler panicked.
    Broken(Error),
    ListsFaults,
    Unusable(Error),
}

impl Outcome {
    fn status(&self) -> Status {
        match self {
            Self::Explored { saved: None, .. } => Status::Passed,
            Self::Explored { .. } | Self::Broken(_) => Status::Failed,
            Self::ListsFaults => Status::Skipped,
            Self::Unusable(_) => Status::Unreadable,
        }
    }

    fn exploration(&self) -> Option<&Exploration> {
        if let Self::Explored { exploration, .. } = self { Some(exploration) } else { None }
    }
}

/// `arguments` are those that a saved scenario has to be run with.
pub(super) fn write_one(
    out: &mut dyn Write,
    Explored { path, outcome, time }: &Explored,
    arguments: &str,
) -> io::Result<()> {
    write_status(out, outcome.status(), &printable(&path.to_string_lossy()))?;
    let details = match outcome {
        Outcome::ListsFaults => ": it lists its own faults".into(),
        Outcome::Broken(error) | Outcome::Unusable(error) => format!("\n{error}"),
        Outcome::Explored { exploration, saved } => {
            let (runs, orderings) =
                (counted(exploration.runs, "run"), counted(exploration.orderings() as u64, "ordering"));
            let mut details = format!(": {runs}, {orderings} ({})", brief(*time));
            for (seed, error) in &exploration.unrepeated {
                let what = error.to_string();
                let what = what.lines().next().unwrap_or_default();
                details += &format!("\nSeed {seed} went wrong once, and not when it was repeated: {what}");
            }
            if let Some((failure, saved)) = exploration.failure.as_ref().zip(saved.as_ref()) {
                details += &format!(
                    "\nSeed {} goes wrong. With {} it is:",
                    failure.seed,
                    counted(failure.faults as u64, "fault")
                );
                details.extend(
                    failure.story.iter().zip(1..).map(|(sentence, number)| format!("\n{number:3}. {sentence}")),
                );
                details += &format!(
                    "\n{}\nRepeat it with: kreplay test {}{arguments}\n{LEEWAY}",
                    failure.problem,
                    printable(&saved.to_string_lossy())
                );
            }
            details
        }
    };
    writeln!(out, "{}", details.replace('\n', &format!("\n{INDENT}")))?;
    out.flush()
}

pub(super) fn write_summary(out: &mut dyn Write, all: &[Explored]) -> io::Result<()> {
    let count = |status| all.iter().filter(|explored| explored.outcome.status() == status).count();
    let (passed, skipped) = (count(Status::Passed), count(Status::Skipped));
    let explorations = || all.iter().filter_map(|explored| explored.outcome.exploration());
    let mut fired = Map::<String, u64>::default();
    explorations().flat_map(Exploration::fired).for_each(|(name, count)| *fired.entry(name).or_default() += count);
    if !fired.is_empty() {
        let fired: Vec<String> = fired.iter().map(|(name, count)| format!("{name} {count}")).collect();
        write!(out, "\nFaults that struck: {}", fired.join(", "))?;
    }
    writeln!(
        out,
        "\n{passed} passed, {} failed, {skipped} skipped: {} and {} in {}",
        all.len() - passed - skipped,
        counted(explorations().map(|exploration| exploration.runs).sum::<u64>(), "run"),
        counted(explorations().map(Exploration::orderings).sum::<usize>() as u64, "distinct ordering"),
        brief(all.iter().map(|explored| explored.time).sum()),
    )
}

pub(super) fn write_json(out: &mut dyn Write, all: &[Explored]) -> io::Result<()> {
    let entry = |Explored { path, outcome, time }: &Explored| {
        let status = match outcome.status() {
            Status::Passed => "passed",
            Status::Failed => "failed",
            Status::Skipped => "skipped",
            Status::Unreadable => "error",
        };
        let mut entry = json!({"path": path.to_string_lossy(), "status": status, "seconds": time.as_secs_f64()});
        match outcome {
            Outcome::ListsFaults => {}
            Outcome::Broken(error) | Outcome::Unusable(error) => entry["error"] = error.to_string().into(),
            Outcome::Explored { exploration, saved } => {
                entry["runs"] = exploration.runs.into();
                entry["orderings"] = exploration.orderings().into();
                entry["faults"] = exploration.fired().collect();
                if !exploration.unrepeated.is_empty() {
                    let entry_of = |(seed, error): &(u64, Error)| json!({"seed": seed, "problem": error.to_string()});
                    entry["unrepeated"] = exploration.unrepeated.iter().map(entry_of).collect();
                }
                entry["failure"] = json!(exploration.failure.as_ref().map(|failure| json!({
                    "seed": failure.seed,
                    "faults": failure.faults,
                    "story": failure.story,
                    "problem": failure.problem.to_string(),
                    "savedAs": saved.as_ref().map(|saved| saved.to_string_lossy()),
                })));
            }
        }
        entry
    };
    writeln!(out, "{:#}", json!({"scenarios": all.iter().map(entry).collect::<Value>()}))
}
