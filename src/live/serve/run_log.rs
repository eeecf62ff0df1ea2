//! What is kept of a run: its trace, and how many requests each client made.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::target::Target;
use crate::analysis::write_aligned;
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::live::Destination;
use crate::object::{Cluster, Time};
use crate::save::Saver;
use crate::store::redact::without_secret_data;
use crate::trace::{Event, Fact, Origin, Scope};

pub(super) struct RunLog {
    trace: Option<(PathBuf, Saver)>,
    secret_data: bool,
    /// Where events go in place of the trace, while a stepped server has its caller's engine.
    pub kept: Option<Vec<Event>>,
    /// How many there were of each, and how many of those were refused.
    requests: BTreeMap<RequestType, (u64, u64)>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RequestType {
    client: String,
    resource: String,
    verb: &'static str,
}

impl RunLog {
    pub fn open(destination: Option<&Destination>, registry: &Registry, now: Time, secret_data: bool) -> Result<Self> {
        let trace = destination.map(|destination| destination.create(now, registry)).transpose()?;
        Ok(Self { trace, secret_data, kept: None, requests: BTreeMap::new() })
    }

    pub fn count(&mut self, client: &str, verb: &'static str, target: &Target<'_>, is_refused: bool) {
        let whole = target.resource.kind.qualify(&target.resource.plural);
        let resource = if target.subresource.is_empty() { whole } else { format!("{whole}/{}", target.subresource) };
        let (count, refused) = self.requests.entry(RequestType { client: client.into(), resource, verb }).or_default();
        *count += 1;
        *refused += u64::from(is_refused);
    }

    pub fn save(&mut self, mut event: Event) -> Result<()> {
        if let Some(kept) = &mut self.kept {
            kept.push(event);
            return Ok(());
        }
        let Some((path, saver)) = &mut self.trace else { return Ok(()) };
        if let (Fact::Added(object) | Fact::Modified(object) | Fact::Deleted(object), false) =
            (&mut event.fact, self.secret_data)
        {
            *object = without_secret_data(object.clone())?;
        }
        // A reader could not infer that everything was known from the start.
        if event.fact.is_coverage() {
            event.origin = Origin::Recorded;
        }
        saver.save(&event).map_err(|error| Error::unwritable(path, error))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.trace
            .as_mut()
            .map_or(Ok(()), |(path, saver)| saver.flush().map_err(|error| Error::unwritable(path, error)))
    }

    /// Ends the trace with a bookmark that has the counts, and returns them as the lines of a table.
    pub fn finish(&mut self, now: Time, clusters: &[Cluster]) -> Result<Vec<String>> {
        let requests = self.requests.iter().map(|(RequestType { client, resource, verb }, (count, refused))| {
            json!({"client": client, "verb": verb, "resource": resource, "count": count, "refused": refused})
        });
        let mut counts = Some(json!({"metadata": {}, "requests": requests.collect::<Vec<_>>()}).to_string().into());
        for &cluster in clusters.iter().rev() {
            self.save(Event { bookmark: counts.take(), ..Event::new(now, Fact::Bookmark(Scope::cluster(cluster))) })?;
        }
        let mut lines = self.table();
        if let Some((path, saver)) = self.trace.take() {
            saver.finish().map_err(|error| Error::unwritable(&path, error))?;
            lines.push(format!("Saved the run to {}.", path.display()));
        }
        Ok(lines)
    }

    fn table(&self) -> Vec<String> {
        let headings = (!self.requests.is_empty())
            .then(|| ["CLIENT", "VERB", "RESOURCE", "REQUESTS", "REFUSED"].map(Into::into).into());
        let rows = self.requests.iter().map(|(RequestType { client, resource, verb }, (count, refused))| {
            vec![client.clone(), verb.to_string(), resource.clone(), count.to_string(), refused.to_string()]
        });
        let mut text = Vec::new();
        write_aligned(&mut text, headings.into_iter().chain(rows)).expect("memory can be written");
        String::from_utf8_lossy(&text).lines().map(Into::into).collect()
    }
}
