//! Telling of a run that went wrong: in sentences, and as a scenario.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::display::{printable, shortened};
use crate::engine::{FaultType, FiredFault, exact_duration};
use crate::error::Error;
use crate::object::tree::Tree;
use crate::object::yaml::to_yaml;
use crate::scenario::recovery::{Failed, Line, Run};
use crate::scenario::{Scenario, Simulation, Step, split_trace};

const MAX_SENTENCE_LENGTH: usize = 140;

/// A run that goes wrong, and that no longer does if any one of its faults or steps is left out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counterexample {
    /// The seed that found it.
    pub seed: u64,
    /// How many faults it takes.
    pub faults: usize,
    /// The steps and faults, a sentence each.
    pub story: Vec<String>,
    /// What is wrong.
    pub problem: Error,
    scenario: Saved,
}

impl Counterexample {
    /// The text of a scenario that repeats it, for a file in `folder`. It has its manifests in it.
    pub fn scenario(&self, folder: impl AsRef<Path>) -> String {
        self.scenario.text(folder.as_ref())
    }
}

/// A scenario that has no file yet.
#[derive(Clone, Debug)]
pub(super) struct Saved {
    heading: Vec<String>,
    tree: Value,
    /// The folder that its traces are named from.
    folder: PathBuf,
}

pub(super) fn tell(seed: u64, Failed { run, violation }: &Failed<'_>) -> Counterexample {
    let (scenario, story) = (run.scenario, story(run));
    let steps = run.played.iter().flat_map(|(line, ..)| steps_of(line, scenario)).chain([json!("recover")]);
    let mut tree = scenario.tree.clone();
    tree.set("/name", format!("{}, under faults", scenario.name()));
    tree.set("/steps", steps.collect::<Value>());
    let numbered = story.iter().zip(1..).map(|(sentence, number)| format!("{number}. {sentence}"));
    let heading = numbered.chain(violation.error.to_string().lines().take(1).map(String::from)).collect();
    Counterexample {
        seed,
        faults: run.played.iter().filter(|(line, ..)| line.is_fault()).count(),
        story,
        problem: violation.error.clone(),
        scenario: Saved { heading, tree, folder: scenario.folder().into() },
    }
}

impl Saved {
    pub fn text(&self, folder: &Path) -> String {
        let mut tree = self.tree.clone();
        for entry in tree.items_mut("/from/traces") {
            let (cluster, path) = split_trace(entry.as_str().unwrap_or_default(), &self.folder);
            let [path, folder] = [&path, folder].map(|path| Path::new(".").join(path).canonicalize());
            let Ok(path) = path else { continue };
            let path = folder.ok().and_then(|folder| pathdiff::diff_paths(&path, folder)).unwrap_or(path);
            *entry = format!("{cluster}{}{}", if cluster.is_empty() { "" } else { "=" }, path.display()).into();
        }
        self.heading.iter().map(|line| format!("# {line}\n")).chain([to_yaml(tree)]).collect()
    }
}

fn steps_of(line: &Line, scenario: &Scenario) -> Vec<Value> {
    let written = |index: usize| match &scenario.file.steps[index].value {
        Step::Apply(manifests) => json!({"apply": manifests.load(scenario.folder()).unwrap_or_default()}),
        _ => scenario.tree.items("/steps")[index].clone(),
    };
    match line {
        Line::Step(index) => scenario.with_refusal(*index).map(written).collect(),
        Line::Wait(duration) => vec![json!({"wait": exact_duration::format(*duration)})],
        Line::Fault(fault) => vec![json!({"fault": fault})],
    }
}

/// The steps and the faults that struck, in the order in which they happened.
fn story(run: &Run<'_>) -> Vec<String> {
    let (strikes, start) = (run.simulation.engine.fired_faults(), run.simulation.start);
    let (mut moments, mut told) = (Vec::new(), 0);
    for (line, time, struck) in &run.played {
        moments.extend(strikes[told..*struck].iter().map(|strike| (strike.time, strike_sentence(strike))));
        told = *struck;
        if let (Line::Step(index), false) = (line, run.scenario.is_cue(line)) {
            moments.push((*time, step_sentence(run.scenario, &run.simulation, *index)));
        }
    }
    moments.extend(strikes[told..].iter().map(|strike| (strike.time, strike_sentence(strike))));
    let dated = |(time, sentence): (crate::object::Time, String)| {
        let sentence = shortened(printable(&sentence).into(), MAX_SENTENCE_LENGTH);
        format!("T+{}: {sentence}", exact_duration::format(time.since(start)))
    };
    moments.into_iter().map(dated).collect()
}

pub(crate) fn step_sentence(scenario: &Scenario, simulation: &Simulation, index: usize) -> String {
    if let Step::Apply(manifests) = &scenario.file.steps[index].value {
        let manifests = manifests.load(scenario.folder()).unwrap_or_default().iter();
        let keys = manifests.filter_map(|manifest| simulation.key_of(manifest).ok());
        return format!(
            "apply {}",
            keys.map(|key| format!("{} {}", key.kind(), key.name())).collect::<Vec<_>>().join(", ")
        );
    }
    let words = |(verb, what): (&String, &Value)| match what.clone() {
        Value::String(text) => format!("{verb} {text}"),
        mut fields => match fields.remove("/object") {
            Value::String(object) => format!("{verb} {object} {fields}"),
            _ => format!("{verb} {fields}"),
        },
    };
    scenario.tree.items("/steps")[index].as_object().into_iter().flatten().map(words).collect()
}

fn strike_sentence(FiredFault { fault, write, .. }: &FiredFault) -> String {
    let (name, length) = (&fault.reconciler, exact_duration::format(fault.r#for));
    let (kind, write) =
        (fault.kind.as_deref().unwrap_or_default(), write.as_ref().map(ToString::to_string).unwrap_or_default());
    let place = fault.cluster.as_ref().map(|cluster| format!(" in {cluster}")).unwrap_or_default();
    let sentence = match fault.r#type {
        FaultType::Lag => format!("`{name}` sees no change to {kind}{place} for {length}"),
        FaultType::Skip => {
            format!("`{name}` misses the changes to {kind}{place} for {length}, and then lists them anew")
        }
        FaultType::Restart if !write.is_empty() => {
            format!("`{name}` is killed after its request to {write}, and restarts")
        }
        FaultType::Restart => format!("`{name}`{place} restarts, and is down for {length}"),
        FaultType::Stale => format!("`{name}` restarts, and for {length} sees {kind}{place} as they were earlier"),
        FaultType::Slow => format!("`{name}`{place} does no work for {length}"),
        FaultType::LateWrite => format!("`{name}` takes {length} to {write}"),
        FaultType::Conflict => format!("`{name}` meets a conflict as it tries to {write}"),
        FaultType::FailedWrite => format!("`{name}` fails to {write}"),
        FaultType::LostReply => format!("`{name}` manages to {write}, but is told that it failed"),
        FaultType::Outage => format!("the outside calls of `{name}`{place} fail for {length}"),
        FaultType::SlowCall => format!("an outside call of `{name}`{place} takes {length}"),
        FaultType::Incomplete => format!("`{name}`{place} gets a reply that lacks a part"),
    };
    format!("FAULT {sentence}")
}
