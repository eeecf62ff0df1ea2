//! Requests that write, as writes of the API layer.

use serde::Deserialize;
use serde_json::{Value, json};

use super::form::Form;
use super::read::shown_as;
use super::request::Request;
use super::response::{Response, Status, respond, with_warnings};
use super::selection::Selection;
use super::source::Source;
use super::state::State;
use super::target::Target;
use super::{capacity, events};
use crate::api::{DeleteOptions, FieldValidation, Propagation, Reason, Refusal, Reply, Subresource, Write};
use crate::object::tree::Tree;
use crate::object::{Key, Patch};
use crate::store::Store;
use crate::trace::{Event, Fact};

const READ_ONLY: &str = "this server shows a trace, and the past cannot be changed; \
    start `kreplay serve` with --writable to go on from this moment";

pub(super) fn carry_out(state: &mut State, request: &Request, target: &Target<'_>) -> Result<Response, Status> {
    if let Source::Recorded(_) = state.source {
        return Err(Status::not_allowed(READ_ONLY));
    }
    let (form, body) = (Form::negotiate(request, &target.resource)?, request.tree()?);
    let verb = target.verb(request);
    let is_dry = request.flag("dryRun") || (verb.starts_with("delete") && !body.items("/dryRun").is_empty());
    let (validation, duplicates) = field_validation(request, target)?;
    let writes = match verb {
        _ if target.resource.namespaced && target.namespace.is_empty() => {
            return Err(Status::not_allowed("a write needs a namespace"));
        }
        "deletecollection" => {
            let (selection, options) =
                (Selection::new(request, target, &state.filter)?, delete_options(request, &body)?);
            let selected =
                state.cache.feed(target.cluster, target.kind()).objects().filter(|object| selection.has(object));
            selected.map(|object| Write::delete_with(object.key(), options.clone())).collect()
        }
        _ => vec![translate(request, target, body)?.validating_fields(validation)],
    };

    let replies: Result<Vec<Reply>, Status> =
        writes.iter().map(|write| send(state, request, target, write, is_dry)).collect();
    state.work_soon();
    let replies = replies?;
    let failed = |error| Status::new(500, Reason::InternalError, error);
    let shown = |reply: &Reply| state.shown(&reply.object).map_err(failed);
    let response = match (&replies[..], target.subresource) {
        ([reply], "binding" | "eviction") => respond(reply.code, success("/code", reply.code)),
        ([reply], "") if verb == "delete" && is_gone(reply) && !target.resource.returns_deleted => {
            let (group, uid) = (target.resource.kind.group(), &reply.object.meta().uid);
            let mut details = json!({"name": target.name, "kind": target.resource.plural, "uid": uid});
            details.set("/group", Some(group).filter(|group| !group.is_empty()));
            respond(reply.code, success("/details", details))
        }
        ([reply], _) if verb != "deletecollection" => {
            respond(reply.code, shown_as(state, &form, target, &shown(reply)?))
        }
        _ => {
            let items = replies.iter().map(|reply| Ok(form.item(&shown(reply)?, state.source.now()).into_owned()));
            respond(200, form.list_opening(&json!({})) + &items.collect::<Result<Vec<_>, Status>>()?.join(",") + "]}")
        }
    };
    Ok(with_warnings(response, duplicates.iter().chain(replies.iter().flat_map(|reply| &reply.warnings))))
}

/// What the client asks for, and its warnings of duplicate fields, which only the body's text shows.
fn field_validation(request: &Request, target: &Target<'_>) -> Result<(FieldValidation, Vec<String>), Status> {
    let asked = Some(request.parameter("fieldValidation")).filter(|word| !word.is_empty()).unwrap_or("Warn");
    let validation = FieldValidation::deserialize(json!(asked))
        .map_err(|error| Status::new(422, Reason::Invalid, format!("fieldValidation: {error}")))?;
    let duplicates = if validation == FieldValidation::Ignore { Vec::new() } else { request.duplicate_fields() };
    if validation == FieldValidation::Strict && !duplicates.is_empty() {
        let why = format!("strict decoding error: {}", duplicates.join(", "));
        return Err(Refusal::undecodable(target.resource.kind, target.resource.api_version, why).into());
    }
    Ok((validation, duplicates))
}

/// A `Status` of success, with one more field.
fn success(path: &str, value: impl Into<Value>) -> Value {
    let mut status = json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"});
    status.set(path, value);
    status
}

fn is_gone(reply: &Reply) -> bool {
    reply.facts.iter().any(|fact| matches!(fact, Fact::Deleted(object) if object.key() == reply.object.key()))
}

/// A dry run takes no new resourceVersion, which `kubectl diff` would show as a difference.
fn keep_version(mut reply: Reply, store: &Store) -> Result<Reply, Status> {
    let mut tree = reply.object.tree();
    let stored = store.get(reply.object.key()).map(|stored| stored.meta().resource_version.as_str());
    tree.set("/metadata/resourceVersion", stored);
    reply.object = reply.object.with_tree(&tree).map_err(|error| Status::new(500, Reason::InternalError, error))?;
    Ok(reply)
}

fn send(
    state: &mut State,
    request: &Request,
    target: &Target<'_>,
    write: &Write,
    is_dry: bool,
) -> Result<Reply, Status> {
    let Source::Writable(engine) = &mut state.source else { return Err(Status::not_allowed(READ_ONLY)) };
    let write = &write.clone().by(request.user.get().cloned());
    capacity::check(engine, &target.resource, write)?;
    if is_dry {
        return keep_version(engine.dry_run(write)?, engine.store());
    }
    state.tap.as_mut().map_or(Ok(()), |tap| tap.pass(engine, write))?;
    let outcome = engine.write_as(writer(request), write).map_err(Status::from);
    outcome.inspect_err(|refusal| note_refusal(state, request, target, write.key(), refusal))
}

/// Puts the refusal of a write to `key` into the run's trace.
pub(super) fn note_refusal(state: &mut State, request: &Request, target: &Target<'_>, key: &Key, refusal: &Status) {
    let Source::Writable(engine) = &mut state.source else { return };
    let verb = format!("{} {}", target.verb(request), target.subresource).trim_end().into();
    let fact = Fact::Refused { key: key.clone(), verb, code: refusal.code, message: refusal.message.as_str().into() };
    let event = Event { writer: Some(writer(request).into()), ..Event::new(engine.now(), fact) };
    engine.observer_mut().push(event);
}

fn writer(request: &Request) -> &str {
    Some(request.parameter("fieldManager")).filter(|name| !name.is_empty()).unwrap_or(request.client())
}

fn translate(request: &Request, target: &Target<'_>, mut body: Value) -> Result<Write, Status> {
    let (key, verb) = (target.key(), target.verb(request));
    if matches!(verb, "create" | "update") && !body.is_object() {
        return Err(Status::bad_request("the body is not a map"));
    }
    if matches!(verb, "create" | "update") && target.subresource.is_empty() {
        body.set_default("/apiVersion", target.resource.api_version);
        if body["apiVersion"] != *target.resource.api_version {
            let (sent, expected) = (&body["apiVersion"], &target.resource.api_version);
            return Err(Status::bad_request(format!(
                "the body's API version is {sent}, but it was sent to {expected}"
            )));
        }
    }
    if target.resource.kind == events::NEWER {
        events::translate_body(&mut body);
    }
    let subresource = Subresource::deserialize(json!(target.subresource)).ok();
    let is_of_object = !target.name.is_empty() && (target.subresource.is_empty() || subresource.is_some());
    let write = match (verb, target.subresource) {
        ("create", "") if target.name.is_empty() => {
            match (body.text("/metadata/name"), body.text("/metadata/generateName")) {
                ("", prefix) if !prefix.is_empty() => Write::generate(&target.key_of(prefix), body),
                (name, _) => Write::create(&target.key_of(name), body),
            }
        }
        ("create", "binding") => match body.text("/target/name") {
            "" => return Err(Status::new(422, Reason::Invalid, "target.name: Required value")),
            node => Write::bind(&key, node),
        },
        ("create", "eviction") => Write::evict(&key, delete_options(request, &body["deleteOptions"])?),
        ("delete", "") => Write::delete_with(&key, delete_options(request, &body)?),
        ("update", _) if is_of_object => Write::update(&key, body),
        ("patch", _) if is_of_object => match request.media().strip_prefix("application/").unwrap_or_default() {
            "merge-patch+json" => Write::patch(&key, Patch::Merge(body)),
            "strategic-merge-patch+json" => Write::patch(&key, Patch::Strategic(body)),
            "json-patch+json" => Write::patch(&key, Patch::Json(body)),
            "apply-patch+yaml" => Write::apply(&key, request.parameter("fieldManager"), body, request.flag("force")),
            _ => {
                return Err(Status::new(
                    415,
                    Reason::UnsupportedMediaType,
                    format!("{:?} is no sort of patch", request.media()),
                ));
            }
        },
        _ => return Err(Status::not_allowed("the server does not allow this method on the requested resource")),
    };
    Ok(subresource.into_iter().fold(write, Write::to))
}

/// They come in the body, or else in the query.
fn delete_options(request: &Request, body: &Value) -> Result<DeleteOptions, Status> {
    let policy = body["propagationPolicy"]
        .as_str()
        .or(Some(request.parameter("propagationPolicy")))
        .filter(|policy| !policy.is_empty());
    let propagation = Option::deserialize(json!(policy))
        .map_err(|error| Status::new(422, Reason::Invalid, format!("propagationPolicy: {error}")))?;
    let orphans = body["orphanDependents"] == true || request.flag("orphanDependents");
    let precondition = |path| body.at(path).as_str().map(Into::into);
    Ok(DeleteOptions {
        grace_seconds: body["gracePeriodSeconds"].as_i64().or(request.parsed("gracePeriodSeconds")?),
        propagation: propagation.or(orphans.then_some(Propagation::Orphan)),
        uid: precondition("/preconditions/uid"),
        resource_version: precondition("/preconditions/resourceVersion"),
    })
}
