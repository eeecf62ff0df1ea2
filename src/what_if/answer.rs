//! What a what-if found, as JSON and as text.

use std::io::{self, Write};

use serde::Serialize;

use crate::analysis::{Hints, Problem, counted};
use crate::display::printable;
use crate::object::Time;

#[derive(Default, Serialize)]
pub(crate) struct Answer {
    /// What was left out and what was added.
    pub changes: Vec<Intervention>,
    pub gone: Vec<Judged>,
    pub remaining: Vec<Judged>,
    pub new: Vec<Judged>,
    pub unreproduced: Vec<Judged>,
    /// Reproduced, but their fate rests on a container of which the trace does not tell.
    pub undecided: Vec<Judged>,
    /// Those that the change cannot bear on, and that were not simulated.
    pub unrelated: Vec<Problem>,
    /// What the unchanged run has, and the recording has not.
    pub invented: Vec<Problem>,
    pub assumptions: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Intervention {
    /// `without`, `apply` or `delete`.
    pub r#type: &'static str,
    pub time: Time,
    pub summary: String,
}

#[derive(Serialize)]
pub(crate) struct Judged {
    #[serde(flatten)]
    pub problem: Problem,
    /// When it ends, if it is gone only from the change on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ends: Option<Time>,
    pub notes: Vec<String>,
}

impl Judged {
    pub(super) fn new(problem: &Problem, notes: impl IntoIterator<Item = String>) -> Self {
        Self { problem: problem.clone(), ends: None, notes: notes.into_iter().collect() }
    }
}

impl Answer {
    pub fn write_text(&self, out: &mut dyn Write, hints: &Hints<'_>) -> io::Result<()> {
        let clock = hints.clock;
        for Intervention { r#type, time, summary } in &self.changes {
            writeln!(out, "{type:7}  {}  {}", clock.show(*time), printable(summary))?;
        }
        if self.changes.is_empty() {
            writeln!(out, "Nothing is changed, so this only shows what a run reproduces.")?;
        }
        let sections = [
            ("Gone", "gone", &self.gone),
            ("Remaining", "remaining", &self.remaining),
            ("New", "new", &self.new),
            ("Undecided", "undecided", &self.undecided),
            ("Not reproduced, so without a verdict", "not reproduced", &self.unreproduced),
        ];
        for (title, _, all) in sections.iter().filter(|(.., all)| !all.is_empty()) {
            writeln!(out, "\n{title}")?;
            for Judged { problem, ends, notes } in *all {
                writeln!(out, "  {}", problem.headline(hints))?;
                let end = ends.map(|time| format!("it would have ended at {}", clock.show(time)));
                end.iter().chain(notes).try_for_each(|note| writeln!(out, "    {}", printable(note)))?;
            }
        }
        let invented = self
            .invented
            .iter()
            .map(|it| format!("the unchanged run has a problem that the trace has not: {}", it.summary));
        let assumptions: Vec<String> = self.assumptions.iter().cloned().chain(invented).collect();
        if !assumptions.is_empty() {
            writeln!(out, "\nAssumptions")?;
        }
        assumptions.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;

        let is_told =
            |(_, word, all): &&(_, &str, &Vec<Judged>)| !all.is_empty() || ["gone", "remaining", "new"].contains(word);
        let counts: Vec<String> =
            sections.iter().filter(is_told).map(|(_, word, all)| format!("{} {word}", all.len())).collect();
        write!(out, "\n{}.", counts.join(", "))?;
        if !self.unrelated.is_empty() {
            write!(out, " The change cannot bear on {}.", counted(self.unrelated.len() as u64, "other problem"))?;
        }
        writeln!(out)
    }
}
