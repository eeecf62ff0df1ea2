//! Sorting a trace's files into watches, audit logs, and the listings that those logs are set on.

use std::sync::Arc;

use super::census::Census;
use super::events::Events;
use super::source::Sources;
use crate::error::Result;
use crate::trace::audit::{Baseline, Listing, logs_in};
use crate::trace::reader::{Content, Given, TraceFile};
use crate::trace::reading::Reading;

/// `reading` has what was passed over in choosing the `files`.
pub(in crate::trace) fn sources_of(files: &[TraceFile], skip_bad: bool, reading: Reading) -> Result<Sources> {
    let (audit_files, files): (Vec<_>, _) = files.iter().cloned().partition(|file| file.content == Content::Audit);
    let mut sources = Sources { files, skip_bad, reading, ..Sources::default() };
    for mut log in logs_in(&audit_files, skip_bad, &mut sources.reading)? {
        let cluster = log.cluster;
        let beside = || sources.files.iter().filter(|file| file.input.cluster == cluster);
        let has_watch = beside().any(|file| matches!(file.content, Content::Events { .. }));
        if !has_watch && let Err(error) = log.require_bodies() {
            // A dump is worth reading without the audit log that it happens to have.
            let is_bundled = |file: &TraceFile| matches!(file.given, Given::InBundle(_));
            if !audit_files.iter().all(is_bundled) || !beside().any(|file| audit_files[0].given == file.given) {
                return Err(error);
            }
            sources.reading.warn(error);
            continue;
        }
        let is_listing = |file: &mut TraceFile| file.content == Content::Objects && file.input.cluster == cluster;
        let listings = sources.files.extract_if(.., is_listing).collect();
        let baseline = Baseline::of(&mut log, || read_listing(listings, skip_bad, &mut sources.reading))?;
        let log = Arc::new(log);
        if has_watch {
            sources.writers.add(&log)?;
        } else {
            let warnings = baseline.warning.clone().into_iter().chain(log.policy.warnings());
            warnings.for_each(|warning| sources.reading.warn(warning.at(&log.name)));
        }
        sources.logs.push((log, Arc::new(baseline)));
    }
    Ok(sources)
}

fn read_listing(files: Vec<TraceFile>, skip_bad: bool, reading: &mut Reading) -> Result<Option<Listing>> {
    let Some(mut listing) = files.first().map(|first| Listing::new(&first.input.name)) else { return Ok(None) };
    let sources = Sources { files, skip_bad, ..Sources::default() };
    let mut events = Events::new(&sources, &Census::of(&sources, &[])?)?;
    events.by_ref().try_for_each(|event| listing.take(event?.fact))?;
    reading.include(events.reading());
    Ok(Some(listing))
}
