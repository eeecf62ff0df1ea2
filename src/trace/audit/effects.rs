//! What a write did, where the log does not have the object that came of it.

use serde_json::{Value, json};

use crate::object::tree::Tree;
use crate::object::views::Condition;
use crate::object::{Key, Kind, Object, Patch, Time, seconds};
use crate::trace::formats::audit::Entry;
use crate::trace::request::Verb;

/// How far a worked-out object can be trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    Sure,
    /// Defaults and admission may have made more of the request.
    Guess,
}

/// The whole objects in the response to a write to `target`.
pub(super) fn results(entry: &Entry, target: &Key) -> Vec<Object> {
    let Some(response) = &entry.response else { return Vec::new() };
    let mut objects = Vec::new();
    if entry.verb == Verb::DeleteCollection {
        let mut list = entry.response_tree();
        let [api_version, kind] =
            [list.text("/apiVersion"), list.text("/kind").trim_end_matches("List")].map(String::from);
        for item in list.items_mut("/items") {
            item.set_default("/apiVersion", api_version.as_str());
            item.set_default("/kind", kind.as_str());
            objects.extend(Object::from_tree(target.cluster(), item));
        }
    } else {
        objects.extend(Object::parse(target.cluster(), response));
        objects.retain(|object| object.kind() == target.kind());
    }
    objects
}

/// Whether a response that is not the written object is none of the other answers either.
pub(super) fn has_garbled_response(entry: &Entry) -> bool {
    let is_other_answer = |kind: &str| matches!(kind, "Status" | "Scale" | "PartialObjectMetadata");
    let is_of_object = matches!(entry.target.subresource.as_str(), "" | "status");
    entry.response.is_some() && is_of_object && !is_other_answer(entry.response_tree().text("/kind"))
}

/// Does to `tree` what `entry` did at `time`. `None` if the log has too little of it.
pub(super) fn apply(entry: &Entry, kind: Kind, tree: &mut Value, time: Time) -> Option<Certainty> {
    let (request, response) = (entry.request_tree(), entry.response_tree());
    let answers_for = |body: &Value| [tree.text("/metadata/uid"), ""].contains(&body.text("/metadata/uid"));
    if !answers_for(&request) || !answers_for(&response) {
        return None;
    }
    match (response.text("/kind"), entry.verb, entry.target.subresource.as_str()) {
        ("PartialObjectMetadata", ..) => tree.copy_from(&response, "/metadata"),
        ("Scale", ..) => {
            scale(tree, response.at("/spec/replicas").as_i64().unwrap_or(0));
            tree.copy_from(&response, "/metadata/resourceVersion");
        }
        _ if request.is_null() => return apply_unseen(entry, kind, tree, time),
        (_, _, "scale") => scale(tree, request.at("/spec/replicas").as_i64()?),
        (_, _, "binding") => {
            tree.set("/spec/nodeName", request.text("/target/name"));
            Condition::new("PodScheduled", true, time).set_on_pod(tree);
        }
        (_, _, "eviction") => {
            let disrupted = Condition::new("DisruptionTarget", true, time);
            disrupted.because("EvictionByEvictionAPI", "Eviction API: evicting").set_on_pod(tree);
            begin_deletion(kind, tree, &entry.delete_options(), time);
        }
        (_, Verb::Delete | Verb::DeleteCollection, _) => begin_deletion(kind, tree, &request, time),
        (_, Verb::Update, "status") => tree.copy_from(&request, "/status"),
        (_, Verb::Patch, "status") => patch(kind, request, tree)?,
        (_, Verb::Patch, _) => return patch(kind, request, tree).map(|()| Certainty::Guess),
        (_, Verb::Update, _) => {
            let held = std::mem::replace(tree, request);
            for path in ["/status", "/metadata/uid", "/metadata/creationTimestamp", "/metadata/resourceVersion"] {
                tree.copy_from(&held, path);
            }
            return Some(Certainty::Guess);
        }
        _ => return None,
    }
    Some(Certainty::Sure)
}

/// A deletion means much the same whatever its options were. Nothing can be said of other writes without their body.
fn apply_unseen(entry: &Entry, kind: Kind, tree: &mut Value, time: Time) -> Option<Certainty> {
    if !entry.verb.deletes() && entry.target.subresource != "eviction" {
        return None;
    }
    // A kubelet deletes a pod only when its containers have stopped.
    let options = if entry.user.starts_with("system:node:") { json!({"gracePeriodSeconds": 0}) } else { Value::Null };
    begin_deletion(kind, tree, &options, time);
    Some(Certainty::Guess)
}

/// Marks an object for deletion. It is gone if nothing then holds it.
pub(super) fn begin_deletion(kind: Kind, tree: &mut Value, options: &Value, time: Time) {
    let may_be_running = kind == Kind::POD
        && !tree.text("/spec/nodeName").is_empty()
        && !matches!(tree.text("/status/phase"), "Succeeded" | "Failed");
    let running = tree.at("/metadata/deletionGracePeriodSeconds").as_i64();
    let asked = options.at("/gracePeriodSeconds").as_i64().or(running);
    let grace =
        asked.or(tree.at("/spec/terminationGracePeriodSeconds").as_i64()).filter(|_| may_be_running).unwrap_or(0);
    // A grace period that is running can only be shortened.
    if running.is_some_and(|running| running <= grace) {
        return;
    }
    if running.is_none() {
        next_generation(tree);
    }
    match options.text("/propagationPolicy") {
        "Foreground" => tree.push("/metadata/finalizers", "foregroundDeletion".into()),
        "Orphan" => tree.push("/metadata/finalizers", "orphan".into()),
        _ => {}
    }
    tree.set("/metadata/deletionTimestamp", json!(time.whole_seconds() + seconds(grace)));
    tree.set("/metadata/deletionGracePeriodSeconds", grace);
}

fn scale(tree: &mut Value, replicas: i64) {
    if tree.at("/spec/replicas") != replicas {
        tree.set("/spec/replicas", replicas);
        next_generation(tree);
    }
}

fn next_generation(tree: &mut Value) {
    let next = tree.at("/metadata/generation").as_i64().map(|generation| generation.saturating_add(1));
    tree.set("/metadata/generation", next);
}

/// The log does not say which kind of patch it was, so it is taken for the one that kubelets and kubectl send.
fn patch(kind: Kind, request: Value, tree: &mut Value) -> Option<()> {
    let patch = match request {
        Value::Array(_) => Patch::Json(request),
        _ if kind.is_custom() => Patch::Merge(request),
        _ => Patch::Strategic(request),
    };
    patch.apply(tree).ok()
}
