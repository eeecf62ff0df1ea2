//! A scenario that is being cut down to what matters.

use std::time::Duration;

use serde_json::{Value, json};

use crate::display::printable;
use crate::object::yaml::to_yaml;
use crate::object::{Span, Time};

/// Long enough for pods to start, and for a CronJob that runs each minute to have run. It ends in no run's midst.
const TIME_TO_START: &str = "90s";

/// Long enough for a crash loop's longest back-off.
const TIME_TO_SETTLE: Duration = Duration::from_secs(360);

#[derive(Clone)]
pub(super) struct Draft {
    pub name: String,
    pub namespace: String,
    /// In the order of their sections.
    pub lines: Vec<Line>,
}

/// A step, or a rule for a container.
#[derive(Clone)]
pub(super) struct Line {
    pub section: Section,
    pub time: Time,
    pub step: Value,
    /// The comment above it.
    pub note: Option<String>,
    /// Whether only the mended scenario has it,
    pub is_mend: bool,
    /// or only the one that fails.
    pub is_mistake: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Container,
    Setup,
    Change,
    Expectation,
}

impl Draft {
    /// Drops lines, many at first and then single ones, for as long as the rest `is_still_good`.
    pub fn shrink(&mut self, is_still_good: impl Fn(&Self) -> bool) {
        let is_needed = |line: &Line| line.is_mend || line.is_mistake || line.section == Section::Expectation;
        let mut size = self.lines.len();
        while size > 0 {
            let before = self.lines.len();
            // From the end, since later steps rest on earlier ones.
            for end in (1..=before).rev().step_by(size) {
                let (mut smaller, cut) = (self.clone(), end.saturating_sub(size)..end.min(self.lines.len()));
                let dropped = smaller.lines.extract_if(cut, |line| !is_needed(line)).count();
                if dropped > 0 && is_still_good(&smaller) {
                    *self = smaller;
                }
            }
            size = if size == 1 && self.lines.len() < before { 1 } else { size / 2 };
        }
    }

    /// The steps with the waits between them, each with its line if it has one.
    fn steps(&self, is_mended: bool) -> Vec<(Value, Option<&Line>)> {
        let of = |section| {
            let lines = self.lines.iter().filter(move |line| line.section == section);
            lines.filter(move |line| if is_mended { !line.is_mistake } else { !line.is_mend })
        };
        let wait = |length: Duration| (json!({"wait": Span(length).to_string()}), None);
        let mut steps: Vec<_> = of(Section::Setup).map(|line| (line.step.clone(), Some(line))).collect();
        steps.push((json!({"wait": TIME_TO_START}), None));
        let (mut last, mut elapsed) = (None, Duration::ZERO);
        for line in of(Section::Change) {
            let pause = last.replace(line.time).map_or(0, |last| line.time.since(last).as_secs());
            steps.extend((pause > 0).then(|| wait(Duration::from_secs(pause))));
            steps.push((line.step.clone(), Some(line)));
            elapsed += Duration::from_secs(pause);
        }
        steps.push(wait(TIME_TO_SETTLE + Duration::from_secs((60 - elapsed.as_secs() % 60) % 60)));
        steps.extend(of(Section::Expectation).map(|line| (line.step.clone(), Some(line))));
        steps
    }

    fn rules(&self) -> Vec<Value> {
        self.lines.iter().filter(|line| line.section == Section::Container).map(|line| line.step.clone()).collect()
    }

    pub fn to_json(&self, is_mended: bool) -> String {
        let steps: Vec<Value> = self.steps(is_mended).into_iter().map(|(step, _)| step).collect();
        json!({"name": self.name, "namespace": self.namespace, "containers": self.rules(), "steps": steps}).to_string()
    }

    pub fn to_yaml(&self) -> String {
        let item = |value: Value| format!("  - {}", indented(&in_reading_order(&value, 2), "    ").trim_start());
        let comment = |text: &str| format!("  # {}\n", printable(text).replace('\n', " "));
        let mut text = to_yaml(json!({"name": self.name})) + &to_yaml(json!({"namespace": self.namespace}));
        if !self.rules().is_empty() {
            text += "containers: # as the recorded ones behaved\n";
            text.extend(self.rules().into_iter().map(item));
        }
        text += "steps:\n";
        let steps = self.steps(false);
        let last_wait = steps.iter().rposition(|(_, line)| line.is_none());
        for (position, (step, line)) in steps.into_iter().enumerate() {
            if Some(position) == last_wait && self.lines.iter().any(|line| line.is_mend) {
                text += &comment("The fix goes here. With it the scenario passes.");
            }
            text.extend(line.and_then(|line| line.note.as_deref()).map(comment));
            text.extend(line.filter(|line| line.is_mistake).map(|_| comment("Without this step the scenario passes.")));
            text += &item(step);
        }
        text
    }
}

/// A map as YAML. Down to this `depth`, the keys that say what it is about come first.
fn in_reading_order(value: &Value, depth: usize) -> String {
    let first = ["object", "of", "name", "when", "apiVersion", "kind", "metadata"];
    let mut entries: Vec<_> = value.as_object().into_iter().flatten().collect();
    entries.sort_by_key(|(key, _)| first.iter().position(|it| it == key).unwrap_or(first.len()));
    let entry = |(key, inner): (&String, &Value)| match inner.as_object() {
        Some(map) if depth > 1 && !map.is_empty() => {
            format!("{key}:\n{}", indented(&in_reading_order(inner, depth - 1), "  "))
        }
        _ => to_yaml(json!({key: inner})),
    };
    entries.into_iter().map(entry).collect()
}

fn indented(text: &str, by: &str) -> String {
    text.lines().map(|line| format!("{by}{line}\n")).collect()
}
