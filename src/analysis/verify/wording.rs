//! A lapse as a colleague would tell it.

use serde_json::Value;

use super::Notice;
use super::wait::Wait;
use crate::analysis::fields::{between_trees, show_value};
use crate::analysis::narrate::{changed_fields, phrase, readiness_changes};
use crate::analysis::{counted, some_of};
use crate::api::{Action, Field, Write};
use crate::object::{Key, Kind, Object, Span, Time};
use crate::store::{Change, Store};

/// "Endpoints shop/cart kept 10.244.1.3 as ready for 41s after pod cart-x turned unready at 10:42:07".
pub(super) fn notice(
    r#type: &'static str,
    reconciler: &'static str,
    key: &Key,
    wait: &Wait,
    (from, until): (Time, Option<Time>),
    now: Time,
    store: &Store,
) -> Notice {
    let (object, lack) = describe(key, &wait.first);
    let start = match wait.cause.as_ref().filter(|cause| !was_listed(cause, from)) {
        Some(_) if wait.is_contradiction => "after a write that set it so at".into(),
        Some(cause) => format!("after {} at", describe_cause(cause, &object)),
        None => "from".into(),
    };
    let message = format!("{object} {lack} for {} {start} {}", Span(now.since(from)), from.format("%T"));
    let labels = store.get(&object).or(store.get(key)).map(Object::labels).cloned().unwrap_or_default();
    Notice { r#type, reconciler: Some(reconciler), object, from, until, message, labels }
}

fn was_listed(change: &Change, seen: Time) -> bool {
    change.before().is_none() && change.object().meta().created.is_none_or(|created| seen.since(created).as_secs() > 2)
}

fn describe_cause(cause: &Change, object: &Key) -> String {
    let key = cause.key();
    let subject =
        if key == object { "it".into() } else { format!("{} {}", key.kind().name().to_lowercase(), key.name()) };
    let what = phrase(cause, &changed_fields(cause)).unwrap_or_else(|| "changed".into());
    format!("{subject} {}", what.trim_end_matches(", and began terminating"))
}

/// The object to blame the lack on, and what it lacked.
fn describe(key: &Key, writes: &[Write]) -> (Key, String) {
    let target = writes[0].key();
    let several = counted(writes.len() as u64, &target.kind().name().to_lowercase());
    match writes[0].action() {
        Action::Create(_) if target.name() == key.name() => (target.clone(), "was missing".into()),
        Action::Create(_) | Action::Generate(_) => (key.clone(), format!("was short of {several}")),
        Action::Delete(_) if writes.len() == 1 && (target == key || target.kind() != Kind::POD) => {
            (target.clone(), "was not deleted".into())
        }
        Action::Delete(_) => (key.clone(), format!("had {several} too many")),
        Action::Edit { base, fields, .. } => (target.clone(), describe_edit(base, fields)),
        _ => (target.clone(), "was not updated".into()),
    }
}

fn describe_edit(base: &Object, fields: &[Field]) -> String {
    let current = base.tree();
    let wanted = Field::set_all(fields, current.clone());
    if let Some(lack) = describe_routing(&current, &wanted) {
        return lack;
    }
    // The server drops the empty values that a write may spell out.
    let is_empty =
        |value: &Value| value.is_null() || value == 0 || value == "" || value.as_array().is_some_and(Vec::is_empty);
    let mut changes = between_trees(&current, &wanted);
    changes.retain(|change| !(change.path.ends_with("Time") || [&change.from, &change.to].into_iter().all(is_empty)));
    let kept = changes.iter().map(|change| {
        let [from, to] = [&change.from, &change.to].map(|value| {
            if value.is_null() && (change.from.is_number() || change.to.is_number()) {
                "0".into()
            } else {
                show_value(value)
            }
        });
        format!("{} at {from} instead of {to}", change.path.trim_start_matches("status."))
    });
    if changes.is_empty() { "was not updated".into() } else { format!("kept {}", some_of(kept, 2)) }
}

fn describe_routing(current: &Value, wanted: &Value) -> Option<String> {
    let [stale, missing] = readiness_changes(current, wanted);
    match (stale.as_str(), missing.as_str()) {
        ("", "") => None,
        (stale, "") => Some(format!("kept {stale} as ready")),
        ("", missing) => Some(format!("did not list {missing} as ready")),
        (stale, missing) => Some(format!("kept {stale} as ready, and did not list {missing},")),
    }
}
