//! Stamping what the watches report, and writing it.

use std::io;
use std::path::PathBuf;

use super::follow::{Report, Watch};
use crate::analysis::counted;
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::live::process::wall_clock;
use crate::live::{Announcement, Destination};
use crate::object::{Cluster, Map, Object, Set, Time};
use crate::save::Saver;
use crate::store::Query;
use crate::trace::{Event, Fact, Scope};

pub(super) struct Writer<'a> {
    destination: &'a Destination,
    registry: &'a Registry,
    tell: &'a dyn Fn(Announcement),
    saver: Saver,
    path: PathBuf,
    opened: Time,
    now: Time,
    /// The time of the last event in the file.
    saved: Time,
    clusters: Set<Cluster>,
    /// The watches that have not had their first list.
    starting: Set<Scope>,
    lost: Set<Scope>,
    events: u64,
}

impl<'a> Writer<'a> {
    pub fn start(
        destination: &'a Destination,
        registry: &'a Registry,
        watches: &[Watch],
        tell: &'a dyn Fn(Announcement),
    ) -> Result<Self> {
        let now = wall_clock();
        let (path, saver) = destination.create(now, registry)?;
        let starting: Set<Scope> = watches.iter().map(|watch| watch.scope.clone()).collect();
        let clusters = starting.iter().map(|scope| scope.cluster).collect();
        let lost = Set::default();
        Ok(Self {
            destination,
            registry,
            tell,
            saver,
            path,
            opened: now,
            now,
            saved: now,
            clusters,
            starting,
            lost,
            events: 0,
        })
    }

    pub fn take(&mut self, report: Report) -> io::Result<()> {
        self.now = self.now.max(wall_clock());
        match report {
            Report::Fact(fact) => self.save(fact),
            Report::List(scope, objects) => {
                self.differences(&scope, objects).into_iter().try_for_each(|fact| self.save(fact))?;
                self.save(Fact::Listed(scope.clone()))?;
                self.has_started(&scope)
            }
            Report::Lost(scope, heard, warning) => {
                // A server that restarts takes every watch along, and one warning says enough.
                if self.lost.is_empty() {
                    (self.tell)(Announcement::Warning(
                        warning.note("the gap is marked, and recording goes on when it can"),
                    ));
                }
                self.lost.insert(scope.clone());
                // The file is in order of time, so the gap cannot begin before what other watches have brought since.
                self.save_at(heard.clamp(self.saved, self.now), Fact::Gap(scope))
            }
            Report::Refused(scope, warning) => {
                (self.tell)(Announcement::Warning(warning));
                self.has_started(&scope)
            }
        }
    }

    /// Makes the file readable up to now, and begins the next if it is time to.
    pub fn tick<E: From<Error> + From<io::Error>>(&mut self) -> Result<(), E> {
        self.now = self.now.max(wall_clock());
        if self.destination.rotate.is_some_and(|period| self.opened + period <= self.now) {
            self.mark_end()?;
            let (path, next) = self.destination.create(self.now, self.registry)?;
            let state = std::mem::replace(&mut self.saver, next).finish()?;
            self.saver.begin_with(&state, self.now)?;
            (self.path, self.opened, self.saved) = (path, self.now, self.now);
            self.saver.flush()?;
            self.destination.prune().unwrap_or_else(|warning| (self.tell)(Announcement::Warning(warning)));
        }
        Ok(self.saver.flush()?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.now = self.now.max(wall_clock());
        self.mark_end()?;
        self.saver.finish()?;
        (self.tell)(Announcement::Progress(format!("Recorded {}.", counted(self.events, "event"))));
        Ok(())
    }

    /// Removes a file that nothing was recorded in.
    pub fn discard(self) {
        drop(self.saver);
        self.destination.remove(&self.path);
    }

    /// What has changed in `scope` unseen, given all its `objects`.
    fn differences(&self, scope: &Scope, objects: Vec<Object>) -> Vec<Fact> {
        let held = scope.kind.into_iter().flat_map(|kind| self.saver.store().select(scope.cluster, kind, Query::All));
        let held = held.filter(|object| scope.contains(&Scope::around(object.key())));
        let mut held: Map<_, _> =
            held.map(|object| ((object.key().clone(), object.meta().uid.clone()), object)).collect();
        let changed = objects.into_iter().filter_map(|object| {
            match held.swap_remove(&(object.key().clone(), object.meta().uid.clone())) {
                None => Some(Fact::Added(object)),
                Some(was) if was.meta().resource_version == object.meta().resource_version => None,
                Some(_) => Some(Fact::Modified(object)),
            }
        });
        let changed: Vec<Fact> = changed.collect();
        held.into_values().cloned().map(Fact::Deleted).chain(changed).collect()
    }

    fn has_started(&mut self, scope: &Scope) -> io::Result<()> {
        if self.starting.swap_remove(scope) && self.starting.is_empty() && self.events > 0 {
            self.saver.flush()?;
            let objects = counted(self.saver.store().kinds().map(|(.., count)| count as u64).sum::<u64>(), "object");
            (self.tell)(Announcement::Progress(format!(
                "Recording {objects} to {}. Ctrl-C stops.",
                self.path.display()
            )));
        }
        Ok(())
    }

    /// Says that nothing more happened until now, so that a stall at the file's end has its whole length.
    fn mark_end(&mut self) -> io::Result<()> {
        let bookmark = |cluster: &Cluster| Event::new(self.now, Fact::Bookmark(Scope::cluster(*cluster)));
        self.clusters.iter().try_for_each(|cluster| self.saver.save(&bookmark(cluster)))
    }

    fn save(&mut self, fact: Fact) -> io::Result<()> {
        if matches!(&fact, Fact::Listed(scope) if self.lost.swap_remove(scope)) && self.lost.is_empty() {
            (self.tell)(Announcement::Progress("Every watch has caught up.".into()));
        }
        self.save_at(self.now, fact)
    }

    fn save_at(&mut self, time: Time, fact: Fact) -> io::Result<()> {
        self.events += 1;
        self.saved = time;
        self.saver.save(&Event::new(time, fact))
    }
}
