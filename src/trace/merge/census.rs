//! The first pass over a trace, which finds out what it covers and whether its times are right.

use std::ops::Deref;

use super::lists::{InferredFact, ListFinder, missing_from_relist};
use super::source::Sources;
use crate::error::{Error, Result};
use crate::object::{Key, Map, Set, Span, Time, seconds};
use crate::trace::clock::{Corrections, JumpFinder, TrustedClocks, kubelet_is_in_step, seconds_between};
use crate::trace::event::{Event, Fact};
use crate::trace::formats::{Format, native};
use crate::trace::inventory::{Inventory, Marker};
use crate::trace::reader::{Content, Given, TraceFile};
use crate::trace::reading::Reading;

/// How many of a watch's events are timed against an audit log.
const COMPARED_EVENTS: usize = 200;

#[derive(Default)]
pub(crate) struct Census {
    pub(super) inventory: Inventory,
    /// For each of the sources' files, in order.
    pub(super) files: Vec<FileNotes>,
    pub(super) warnings: Vec<Error>,
    /// Why no delay can be measured, if none can.
    pub(super) bad_clock: Option<&'static str>,
}

/// How the second pass is to read a file.
#[derive(Clone, Default)]
pub(super) struct FileNotes {
    pub coverage: Vec<InferredFact>,
    pub corrections: Corrections,
}

/// What the files show of their times together.
#[derive(Default)]
struct Times {
    /// The listings, by their positions among the files, and the latest time in each.
    listings: Map<usize, Time>,
    /// The objects of the listings that were named one by one, and whether any came twice.
    listed: Set<Key>,
    lists_twice: bool,
    /// Whether any pod without `managedFields` shows that its kubelet's clock is right, and one that does not.
    has_good_kubelet: bool,
    suspect: Option<Key>,
}

impl Deref for Census {
    type Target = Inventory;

    fn deref(&self) -> &Inventory {
        &self.inventory
    }
}

impl Census {
    /// Reads the whole trace, but for native logs that have their inventory with them.
    pub(in crate::trace) fn of(sources: &Sources, markers: &[Marker]) -> Result<Self> {
        let (mut census, mut times) = (Self::default(), Times::default());
        for file in &sources.files {
            let is_known =
                file.format == Format::Native && native::recall_inventory(&file.input, markers, &mut census.inventory);
            let notes =
                if is_known { FileNotes::default() } else { census.read(sources, file, markers, &mut times)? };
            census.files.push(notes);
        }
        for mut events in sources.open_logs() {
            while let Some(event) = events.next(&mut Reading::default())? {
                census.inventory.see(&event.fact, markers);
            }
        }
        census.date_listings(sources, &times);
        census.judge_kubelets(&times);
        Ok(census)
    }

    fn read(
        &mut self,
        sources: &Sources,
        file: &TraceFile,
        markers: &[Marker],
        times: &mut Times,
    ) -> Result<FileNotes> {
        let mut events =
            sources.open_file(file, Corrections { trusted: TrustedClocks::All, ..Corrections::default() })?;
        events.jumps = Some(JumpFinder::default());
        let mut lists = (file.format != Format::Native).then(ListFinder::default);
        let (mut latest, mut lags) = (Time::EPOCH, Vec::new());
        // The second pass reports what is passed over.
        let unreported = &mut Reading::default();
        while let Some(event) = events.next(unreported)? {
            self.inventory.see(&event.fact, markers);
            lists.take_if(|_| event.fact.is_coverage());
            lists.iter_mut().for_each(|lists| lists.see(&event));
            times.see(file, &event, events.is_listing());
            latest = event.time;
            if let (Fact::Modified(object), false) = (&event.fact, event.time_inferred || lags.len() == COMPARED_EVENTS)
            {
                lags.extend(sources.writers.time_of(object).map(|logged| seconds_between(event.time, logged)));
            }
        }
        if events.is_listing() {
            times.listings.insert(self.files.len(), latest);
        }
        let coverage = self.infer_coverage(lists, file, markers);

        let fixes = events.jumps.as_ref().map(JumpFinder::fixes).unwrap_or_default();
        lags.sort_unstable();
        let lag = lags.get(lags.len() / 2).copied().filter(|_| fixes.is_empty()).unwrap_or(0);
        if lag != 0 {
            let (span, way) = (Span(seconds(lag.abs())), if lag > 0 { "behind" } else { "ahead of" });
            let warning = Error::new(format!("its clock is {span} {way} that of the audit log, and is corrected"));
            self.warnings.push(warning.at(&file.input.name));
        }
        Ok(FileNotes { coverage, corrections: Corrections { lag, fixes: fixes.into(), ..Corrections::default() } })
    }

    pub(super) fn infer_coverage(
        &mut self,
        lists: Option<ListFinder>,
        file: &TraceFile,
        markers: &[Marker],
    ) -> Vec<InferredFact> {
        let coverage = lists.map(ListFinder::conclude).unwrap_or_default();
        coverage.iter().for_each(|inferred| self.inventory.see(&inferred.fact, markers));
        self.warnings.extend(missing_from_relist(&coverage).map(|warning| warning.at(&file.input.name)));
        coverage
    }

    /// Whether any file's times are to be corrected.
    pub fn fixes_times(&self) -> bool {
        self.files.iter().any(|notes| !notes.corrections.fixes.is_empty())
    }

    /// Whether the two have the files read in the same way.
    pub fn reads_like(&self, other: &Self) -> bool {
        let is_same = |(ours, theirs): (&FileNotes, &FileNotes)| {
            ours.coverage == theirs.coverage && ours.corrections.fixes == theirs.corrections.fixes
        };
        self.files.iter().zip(&other.files).all(is_same)
    }

    /// The listings of a bundle are one moment. So are those of a trace that has nothing else, unless they repeat.
    fn date_listings(&mut self, sources: &Sources, times: &Times) {
        let has_only_listings = times.listings.len() == sources.files.len() && sources.logs.is_empty();
        let given = |index: usize| &sources.files[index].given;
        let mut moments = Map::<&Given, Time>::default();
        for (&index, &time) in &times.listings {
            if matches!(given(index), Given::InBundle(_)) || (has_only_listings && !times.lists_twice) {
                moments.entry(given(index)).and_modify(|moment| *moment = time.max(*moment)).or_insert(time);
            }
        }
        // Manifests beside a watch bear no time, and come before it.
        for (&index, _) in times.listings.iter().filter(|(_, time)| has_only_listings || **time > Time::EPOCH) {
            self.files[index].corrections.moment = moments.get(given(index)).copied();
        }
        if has_only_listings && (times.lists_twice || moments.values().min() != moments.values().max()) {
            self.bad_clock = Some("the trace has only listings, and nothing of the time between them");
        }
    }

    /// Without `managedFields` most changes bear only a kubelet's time. That is used if the pods vouch for it.
    fn judge_kubelets(&mut self, times: &Times) {
        if let Some(pod) = &times.suspect {
            self.bad_clock = Some("the trace has no times but those of kubelets, whose clocks may be wrong");
            let warning = Error::new(format!("the clock of the node that runs {pod} may be wrong"))
                .note("the times that kubelets wrote are not used, and no delay is judged")
                .help("record with `--show-managed-fields`, which has the API server's times");
            self.warnings.push(warning);
        } else if times.has_good_kubelet {
            self.files.iter_mut().for_each(|notes| notes.corrections.trusted = TrustedClocks::All);
        }
    }
}

impl Times {
    fn see(&mut self, file: &TraceFile, event: &Event, is_listing: bool) {
        let Some(object) = event.fact.object().filter(|_| event.time_inferred) else { return };
        if is_listing {
            self.lists_twice |= !matches!(file.given, Given::InBundle(_)) && !self.listed.insert(object.key().clone());
        } else if self.suspect.is_none() && file.content != (Content::Events { timed: true }) {
            match kubelet_is_in_step(object) {
                Some(true) => self.has_good_kubelet = true,
                Some(false) => self.suspect = Some(object.key().clone()),
                None => {}
            }
        }
    }
}
