//! Watches. A watcher has no queue of its own: it is a version, from which it reads the cache's changes.

use std::rc::Rc;
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, timeout_at};

use super::cache::Change;
use super::form::Form;
use super::hold::Valve;
use super::request::Request;
use super::response::{CHUNK_BYTES, Response, Status, stream};
use super::selection::Selection;
use super::state::Server;
use super::target::Target;
use crate::object::tree::Tree;
use crate::object::{Object, Time};

const BOOKMARK_PERIOD: Duration = Duration::from_secs(60);

struct Watch {
    server: Rc<Server>,
    valve: Rc<Valve>,
    form: Form,
    selection: Selection,
    /// The objects that were there at the start, and have not been sent yet.
    initial: std::vec::IntoIter<Object>,
    /// Whether the client waits for a bookmark after those.
    marks_initial_end: bool,
    /// All changes up to this have been sent.
    version: u64,
    next_bookmark: Option<Instant>,
    end: Option<Instant>,
    has_ended: bool,
}

pub(super) fn start(server: &Rc<Server>, request: &Request, target: &Target<'_>) -> Result<Response, Status> {
    let state = server.state();
    let selection = Selection::new(request, target, &state.filter)?;
    let feed = state.cache.feed(target.cluster, target.kind());
    let from = request.parsed("resourceVersion")?.filter(|version| *version > 0);
    let asks_for_objects = request.parsed::<bool>("sendInitialEvents")?;
    let (version, initial) = if asks_for_objects.unwrap_or(from.is_none()) {
        (feed.version, feed.page(feed.version, (target.namespace, ""), usize::MAX, |object| selection.has(object)))
    } else {
        (from.unwrap_or(feed.version), None)
    };
    let length = request.parsed("timeoutSeconds")?.filter(|seconds| *seconds > 0).map(Duration::from_secs);
    let watch = Watch {
        server: server.clone(),
        valve: Valve::new(server.hold.as_deref(), (target.cluster, target.kind()), version),
        form: Form::negotiate(request, &target.resource)?,
        selection,
        initial: initial.unwrap_or_default().into_iter(),
        marks_initial_end: asks_for_objects == Some(true),
        version,
        next_bookmark: request.flag("allowWatchBookmarks").then(|| Instant::now() + BOOKMARK_PERIOD),
        end: length.and_then(|length| Instant::now().checked_add(length)),
        has_ended: false,
    };
    Ok(stream(futures_util::stream::unfold(watch, |mut watch| async { Some((watch.next_chunk().await?, watch)) })))
}

impl Watch {
    async fn next_chunk(&mut self) -> Option<String> {
        while !self.has_ended {
            let chunk = self.news();
            if !chunk.is_empty() {
                return Some(chunk);
            }
            // There is one thread, so nothing has changed since `news` looked.
            let changed = self.server.changed.notified();
            match self.end.into_iter().chain(self.next_bookmark).min() {
                Some(deadline) => drop(timeout_at(deadline, changed).await),
                None => changed.await,
            }
        }
        None
    }

    fn news(&mut self) -> String {
        let (server, mut chunk) = (self.server.clone(), String::new());
        let state = server.state();
        let now = state.source.now();
        for object in self.initial.by_ref() {
            push_event(&mut chunk, "ADDED", &self.form.object(&object, now));
            if chunk.len() > CHUNK_BYTES {
                return chunk;
            }
        }
        if std::mem::take(&mut self.marks_initial_end) {
            self.push_bookmark(&mut chunk, true);
        }

        let feed = state.cache.feed(self.valve.place.0, self.valve.place.1);
        let Some(changes) = feed.since(self.version).filter(|_| !self.valve.has_expired.get()) else {
            push_event(&mut chunk, "ERROR", &Status::gone(self.version).to_tree().to_string());
            self.has_ended = true;
            return chunk;
        };
        let open_to = self.valve.open_to.get();
        for change in changes.take_while(|change| change.version <= open_to) {
            self.push_change(&mut chunk, change, now);
            self.version = change.version;
            if chunk.len() > CHUNK_BYTES {
                break;
            }
        }

        let instant = Instant::now();
        self.has_ended = self.end.is_some_and(|end| end <= instant);
        if self.next_bookmark.is_some_and(|due| due <= instant || self.has_ended) {
            self.next_bookmark = Some(instant + BOOKMARK_PERIOD);
            self.push_bookmark(&mut chunk, false);
        }
        chunk
    }

    /// To a watcher, an object that comes to be selected is added, and one that ceases to be is deleted.
    fn push_change(&self, chunk: &mut String, change: &Change, now: Time) {
        let seen = change.before.as_ref().filter(|before| self.selection.has(before));
        let is_selected = !change.is_deletion && self.selection.has(&change.object);
        let (r#type, object) = match (seen, is_selected) {
            (None, false) => return,
            (None, true) => ("ADDED", change.object.clone()),
            (Some(_), true) => ("MODIFIED", change.object.clone()),
            (Some(_), false) if change.is_deletion => ("DELETED", change.object.clone()),
            (Some(before), false) => {
                let mut tree = before.tree();
                tree.set("/metadata/resourceVersion", change.version.to_string());
                ("DELETED", before.with_tree(&tree).unwrap_or_else(|_| before.clone()))
            }
        };
        push_event(chunk, r#type, &self.form.object(&object, now));
    }

    fn push_bookmark(&self, chunk: &mut String, ends_initial: bool) {
        let mut metadata = json!({"resourceVersion": self.version.to_string()});
        metadata.set("/annotations", ends_initial.then(|| json!({"k8s.io/initial-events-end": "true"})));
        if let Some(bookmark) = self.form.bookmark(metadata) {
            push_event(chunk, "BOOKMARK", &bookmark.to_string());
        }
    }
}

fn push_event(chunk: &mut String, r#type: &str, object: &str) {
    chunk.extend([r#"{"type":""#, r#type, r#"","object":"#, object, "}\n"]);
}
