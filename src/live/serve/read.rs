//! Getting one object, and listing many.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::HeaderValue;
use http::header::WARNING;
use serde_json::json;

use super::cache::place;
use super::form::Form;
use super::request::Request;
use super::response::{CHUNK_BYTES, Response, Status, respond, stream};
use super::selection::Selection;
use super::state::State;
use super::target::Target;
use crate::api::{Refusal, Scaling};
use crate::object::Object;
use crate::object::tree::Tree;
use crate::trace::Scope;

pub(super) fn get(state: &State, request: &Request, target: &Target<'_>) -> Result<Response, Status> {
    let key = target.key();
    let found = state.cache.feed(target.cluster, key.kind()).get(&key);
    let Some(object) = found.filter(|object| state.filter.passes(&key, object.labels())) else {
        let mut status = Status::from(Refusal::not_found(&key));
        if state.may_lack(&Scope::around(&key), false) {
            status.message += ", but the trace does not say whether it existed at this moment";
        }
        return Err(status);
    };
    Ok(respond(200, shown_as(state, &Form::negotiate(request, &target.resource)?, target, object)))
}

/// The object, or the subresource of it that was asked for.
pub(super) fn shown_as(state: &State, form: &Form, target: &Target<'_>, object: &Object) -> String {
    if target.subresource == "scale" {
        Scaling::of(std::slice::from_ref(&*target.resource)).scale_of(&object.tree()).to_string()
    } else {
        form.object(object, state.source.now()).into()
    }
}

pub(super) fn list(state: &State, request: &Request, target: &Target<'_>) -> Result<Response, Status> {
    let (form, selection) =
        (Form::negotiate(request, &target.resource)?, Selection::new(request, target, &state.filter)?);
    let feed = state.cache.feed(target.cluster, target.kind());
    let limit = request.parsed("limit")?.filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    let exact = request.parsed("resourceVersion")?.filter(|_| request.parameter("resourceVersionMatch") == "Exact");
    let (version, after) = match request.parameter("continue") {
        "" => (exact.unwrap_or(feed.version), String::new()),
        token => {
            read_token(token).ok_or_else(|| Status::bad_request("the continue token is not one of this server"))?
        }
    };

    let page = feed.page(version, (target.namespace, &after), limit.saturating_add(1), |object| selection.has(object));
    let mut objects = page.ok_or_else(|| Status::gone(version))?;
    let mut metadata = json!({"resourceVersion": version.to_string()});
    if objects.len() > limit {
        objects.truncate(limit);
        metadata.set(
            "/continue",
            objects.last().map(|last| URL_SAFE_NO_PAD.encode(format!("{version} {}", place(last.key())))),
        );
    }

    let mut response = stream(futures_util::stream::iter(chunks(form, &metadata, objects, state)));
    let scope = Scope::kind(target.cluster, target.kind()).in_namespace(target.namespace);
    if state.may_lack(&scope, feed.objects().next().is_none()) {
        let warning = format!(r#"299 - "the trace has no full list of {} at this moment""#, target.resource.plural);
        response.headers_mut().extend(HeaderValue::try_from(warning).map(|value| (WARNING, value)));
    }
    Ok(response)
}

/// The version that a list is of, and the last place that has been sent.
fn read_token(token: &str) -> Option<(u64, String)> {
    let text = String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
    let (version, after) = text.split_once(' ')?;
    Some((version.parse().ok()?, after.into()))
}

fn chunks(
    form: Form,
    metadata: &serde_json::Value,
    objects: Vec<Object>,
    state: &State,
) -> impl Iterator<Item = String> + use<> {
    let (mut next, now) = (Some(form.list_opening(metadata)), state.source.now());
    let mut objects = objects.into_iter().enumerate();
    std::iter::from_fn(move || {
        let mut chunk = next.take()?;
        for (index, object) in objects.by_ref() {
            chunk.extend([if index == 0 { "" } else { "," }, &form.item(&object, now)]);
            if chunk.len() > CHUNK_BYTES {
                next = Some(String::new());
                return Some(chunk);
            }
        }
        Some(chunk + "]}\n")
    })
}
