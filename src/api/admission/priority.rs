//! Gives a pod the priority of its class, and lets only one class be the default.

use serde::Deserialize;
use serde_json::Value;

use super::{Attempt, Plugin};
use crate::api::{Refusal, Request};
use crate::kinds::system_priority;
use crate::object::tree::Tree;
use crate::object::{Kind, Text, Typed};
use crate::trace::Scope;

const PRIORITY: &str = "/spec/priority";
const POLICY: &str = "/spec/preemptionPolicy";
const PREEMPTS: &str = "PreemptLowerPriority";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PriorityClass {
    value: i64,
    global_default: bool,
    preemption_policy: Option<Text>,
}

pub(super) struct Priority;

impl Plugin for Priority {
    fn mutate(&self, request: &Request<'_>, pod: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        match was {
            _ if request.key.kind() != Kind::POD => {}
            Some(was) => [PRIORITY, POLICY].into_iter().for_each(|path| pod.set_default(path, was.at(path).clone())),
            None => assign(request, pod).map_err(|why| Refusal::forbidden(request.key, why))?,
        }
        Ok(())
    }

    fn validate(&self, request: &Request<'_>, attempt: &mut Attempt<'_>) -> Result<(), Refusal> {
        let is_default = attempt.writes(Kind::PRIORITY_CLASS).is_some_and(|(_, class)| class["globalDefault"] == true);
        match is_default.then(|| default_class(request)).flatten().filter(|other| other.key() != attempt.key) {
            Some(other) => Err(attempt.forbidden(format!(
                "PriorityClass {} is already marked as default. Only one default can exist",
                other.name()
            ))),
            None => Ok(()),
        }
    }
}

fn assign(request: &Request<'_>, pod: &mut Value) -> Result<(), String> {
    // A run without `bootstrap` lacks the objects of these classes.
    let of_system = system_priority(pod.text("/spec/priorityClassName"));
    let (class, is_sure) = match pod.text("/spec/priorityClassName") {
        "" => (default_class(request), request.store.covers(&Scope::kind(request.key.cluster(), Kind::PRIORITY_CLASS))),
        _ if of_system.is_some() => (None, true),
        name => {
            let key = request.key.sibling(Kind::PRIORITY_CLASS, name);
            if request.is_absent(&key) {
                return Err(format!("no PriorityClass with name {name} was found"));
            }
            let class = request.known(&key).and_then(|class| class.typed::<PriorityClass>().ok());
            (class, class.is_some())
        }
    };
    let value = of_system.or(class.map(|class| class.value)).unwrap_or(0);
    let policy = class.and_then(|class| class.view().preemption_policy.as_deref()).unwrap_or(PREEMPTS);
    pod.set_default(PRIORITY, value);
    pod.set_default(POLICY, policy);
    pod.set_default("/spec/priorityClassName", class.map(Typed::name));

    let refusal = |what: &str, given: &dyn ToString, computed: &dyn ToString| {
        format!(
            "the {what} ({}) must not be provided in pod spec; priority admission controller computed {} from the given \
             PriorityClass name",
            given.to_string(),
            computed.to_string()
        )
    };
    if is_sure && *pod.at(PRIORITY) != value {
        Err(refusal("integer value of priority", pod.at(PRIORITY), &value))
    } else if is_sure && pod.text(POLICY) != policy {
        Err(refusal("string value of PreemptionPolicy", &pod.text(POLICY), &policy))
    } else {
        Ok(())
    }
}

/// A race can leave several. Then the lowest counts.
fn default_class<'a>(request: &Request<'a>) -> Option<Typed<'a, PriorityClass>> {
    let classes = request.all(Kind::PRIORITY_CLASS).into_iter().filter_map(|class| class.typed::<PriorityClass>().ok());
    classes.filter(|class| class.global_default).min_by_key(|class| class.value)
}
