//! What can be said of a container whose inputs no recorded one had.

use std::collections::BTreeSet;

use serde_json::Value;

use super::episodes::{Conduct, Slot};
use super::{Known, Learned};
use crate::analysis::some_of;
use crate::object::{Key, Text};
use crate::world::Inputs;

/// An assumption about a container.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::what_if) struct Guess {
    pub workload: Key,
    pub text: String,
    /// Whether the trace gives as much reason to think that it fails.
    pub is_doubtful: bool,
}

/// A way in which one container of a workload was seen to behave, and the inputs that tell it from the others.
pub(in crate::what_if) struct Lesson<'a> {
    pub workload: &'a Key,
    pub container: &'a Text,
    pub when: Inputs,
    pub conduct: &'a Conduct,
}

impl Guess {
    fn new((workload, container): &Slot, text: &str) -> Self {
        let text = format!("the container {container} of {workload} {text}");
        Self { workload: workload.clone(), text, is_doubtful: false }
    }

    pub(super) fn of_varying(slot: &Slot) -> Self {
        let text = "both worked and failed with the same spec and configuration, as far as the trace shows them, \
                    and is assumed to do so at the same times";
        Self::new(slot, text)
    }
}

impl Learned {
    /// What a container with these new `inputs` does. `None` stands for the usual.
    pub(super) fn infer(&self, slot: &Slot, inputs: &Inputs) -> (Option<&Conduct>, Option<Guess>) {
        let known = self.slots.get(slot).map_or(&[][..], Vec::as_slice);
        if let Some(same) = known.iter().find(|it| it.is_sure_to_recur(inputs)) {
            return (Some(&same.last().conduct), None);
        }
        let good =
            known.iter().filter(|it| !it.last().is_failure()).min_by_key(|it| differences(&it.inputs, inputs).len());
        let usual = good.map(|good| &good.last().conduct);
        let is_new = |(name, value): &(&String, &Value)| known.iter().all(|it| it.inputs.get(*name) != Some(value));
        let news: Vec<&String> = inputs.iter().filter(is_new).map(|(name, _)| name).collect();
        let runs = |with: String| Guess::new(slot, &format!("was never seen{with}, and is assumed to run"));
        if known.is_empty() {
            let image = inputs.get("image").and_then(Value::as_str).unwrap_or_default();
            return (None, Some(runs(format!(" to start (image {image})"))));
        } else if !news.is_empty() {
            return (usual, Some(runs(format!(" with this {}", some_of(news, 3)))));
        }
        // Each input was seen, but never with the others.
        let mut guess = runs(" with this mix of its spec and its configuration".into());
        for (bad, culprits) in failures(known) {
            let kept = culprits.iter().filter(|name| inputs.get(**name) == bad.inputs.get(**name)).count();
            let names = some_of(&culprits, 3);
            if kept == culprits.len() {
                let text = format!(
                    "was never seen with just this spec and configuration, and is assumed to fail as it did with the same {names}"
                );
                return (Some(&bad.last().conduct), Some(Guess::new(slot, &text)));
            } else if kept > 0 {
                let text = format!(
                    "failed once all of {names} had changed, and was never seen with only some of these changes"
                );
                guess = Guess { is_doubtful: true, ..Guess::new(slot, &text) };
            }
        }
        (usual, Some(guess))
    }

    /// Each failure with what set it apart, and then how each container worked.
    pub fn lessons(&self) -> Vec<Lesson<'_>> {
        let mut lessons = Vec::new();
        for ((workload, container), known) in &self.slots {
            let good = known.iter().rfind(|it| !it.last().is_failure()).map(|good| (good, BTreeSet::new()));
            for (own, names) in failures(known).into_iter().chain(good) {
                let when =
                    names.into_iter().map(|name| (name.into(), own.inputs.get(name).cloned().unwrap_or_default()));
                lessons.push(Lesson { workload, container, when: when.collect(), conduct: &own.last().conduct });
            }
        }
        lessons
    }
}

impl Known {
    /// Whether the input `name` can have had a part in its failure. One that never started tells by how.
    fn may_depend_on(&self, name: &str) -> bool {
        match &self.last().conduct {
            Conduct::CannotPull => name == "image" || name.starts_with("pod.imagePullSecrets"),
            conduct if conduct.is_creation() => name.starts_with("volumes."),
            Conduct::Waits { message, .. } if message.contains("runAs") => {
                name == "image" || name.ends_with("securityContext")
            }
            Conduct::Waits { message, .. } => match name.strip_prefix("env.").and_then(|it| it.split('/').nth(1)) {
                Some(object) => message.split(['"', '/', ' ']).any(|word| word == object),
                None => true,
            },
            Conduct::Runs { .. } => true,
        }
    }

    /// Whether it could not start, and `inputs` have all that kept it from starting.
    fn is_sure_to_recur(&self, inputs: &Inputs) -> bool {
        !self.varies
            && !matches!(self.last().conduct, Conduct::Runs { .. })
            && !differences(&self.inputs, inputs).iter().any(|name| self.may_depend_on(name))
    }
}

/// Each failure, with the fewest inputs in which it differs from a container that worked. One that only adds to the
/// inputs of another failure teaches nothing.
fn failures(known: &[Known]) -> Vec<(&Known, BTreeSet<&str>)> {
    let (bad, good): (Vec<&Known>, Vec<&Known>) = known.iter().partition(|it| it.last().is_failure());
    let mut all: Vec<(&Known, BTreeSet<&str>)> = Vec::new();
    for bad in bad {
        let apart = good.iter().map(|good| differences(&bad.inputs, &good.inputs)).min_by_key(BTreeSet::len);
        let program =
            || bad.inputs.keys().map(String::as_str).filter(|it| ["image", "command", "args"].contains(it)).collect();
        let mut names = apart.unwrap_or_else(program);
        if names.iter().any(|name| bad.may_depend_on(name)) {
            names.retain(|name| bad.may_depend_on(name));
        }
        all.push((bad, names));
    }
    let adds_to = |(own, names): &(&Known, BTreeSet<&str>), (other, fewer): &(&Known, BTreeSet<&str>)| {
        fewer.len() < names.len() && fewer.iter().all(|name| own.inputs.get(*name) == other.inputs.get(*name))
    };
    all.iter().filter(|own| !all.iter().any(|other| adds_to(own, other))).cloned().collect()
}

fn differences<'a>(ours: &'a Inputs, theirs: &'a Inputs) -> BTreeSet<&'a str> {
    ours.keys().chain(theirs.keys()).filter(|name| ours.get(*name) != theirs.get(*name)).map(String::as_str).collect()
}
