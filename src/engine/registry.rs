//! The reconcilers of a run, and which of them the user chose.

use super::mode::WorkerMode;
use super::outside::Services;
use super::worker::Worker;
use super::{Outside, Reconciler, Setting, Spec};
use crate::error::{Error, Result};
use crate::object::{Cluster, Set};

/// The name that chooses no reconciler.
const NONE: &str = "none";

/// The reconcilers and outside services of a run. The default has none.
#[derive(Clone, Default)]
#[must_use]
pub struct Registry {
    entries: Vec<Entry>,
    pub(super) outside: Services,
}

#[derive(Clone)]
struct Entry {
    reconciler: Box<dyn Reconciler>,
    spec: Spec,
    choice: Choice,
    is_built_in: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    /// The trace's coverage decides.
    Open,
    Drive,
    LeftOut,
}

impl Registry {
    /// Adds a reconciler, in place of any that has its name.
    pub fn with(mut self, reconciler: impl Reconciler) -> Self {
        let entry = Entry {
            spec: reconciler.spec(),
            reconciler: Box::new(reconciler),
            choice: Choice::Open,
            is_built_in: false,
        };
        match self.entries.iter_mut().find(|present| present.spec.name == entry.spec.name) {
            Some(present) => *present = entry,
            None => self.entries.push(entry),
        }
        self
    }

    /// Adds an outside service, in place of any that takes the same calls.
    pub fn with_outside(mut self, service: impl Outside) -> Self {
        self.outside.add(service);
        self
    }

    /// Keeps only the reconcilers and families named; `none` keeps none.
    ///
    /// # Errors
    /// If a name is unknown.
    pub fn only(self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.choose(names, false, Choice::LeftOut)
    }

    /// Leaves out the reconcilers and families named.
    ///
    /// # Errors
    /// If a name is unknown.
    pub fn without(self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.choose(names, true, Choice::LeftOut)
    }

    /// Makes the reconcilers and families named drive in a replay, unless they are left out.
    ///
    /// # Errors
    /// If a name is unknown.
    pub fn drive(self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.choose(names, true, Choice::Drive)
    }

    /// Gives the setting `name`, which is `RECONCILER.KEY`, this `value`.
    ///
    /// # Errors
    /// If there is no such setting, or the value does not suit it.
    pub fn set(mut self, name: &str, value: &str) -> Result<Self> {
        let mut known = Vec::new();
        for entry in &mut self.entries {
            let named = |setting: Setting<'_>| format!("{}.{}", entry.spec.name, setting.key);
            let names: Vec<String> = entry.reconciler.settings().into_iter().map(named).collect();
            if let Some(index) = names.iter().position(|own| own == name) {
                (entry.reconciler.settings().swap_remove(index).set)(value).map_err(|error| error.at(name))?;
                entry.spec = entry.reconciler.spec();
                return Ok(self);
            }
            known.extend(names);
        }
        Err(Error::unknown_name("setting", name, known.iter().map(String::as_str)))
    }

    /// Puts each reconciler inside another, which must have the same spec.
    pub(crate) fn wrapped<R: Reconciler>(self, mut wrap: impl FnMut(Box<dyn Reconciler>) -> R) -> Self {
        let wrap = |entry: Entry| Entry { reconciler: Box::new(wrap(entry.reconciler)), ..entry };
        Self { entries: self.entries.into_iter().map(wrap).collect(), ..self }
    }

    /// Marks the reconcilers so far as kreplay's own.
    pub(crate) fn all_built_in(mut self) -> Self {
        self.entries.iter_mut().for_each(|entry| entry.is_built_in = true);
        self
    }

    /// Gives `choice` to the entries that are `named`, or to those that are not.
    fn choose(mut self, names: &[impl AsRef<str>], named: bool, choice: Choice) -> Result<Self> {
        let specs = self.entries.iter().map(|entry| &entry.spec);
        let known: Set<&str> =
            specs.flat_map(|spec| spec.family.into_iter().chain([spec.name])).chain([NONE]).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(name.as_ref())) {
            return Err(Error::unknown_name("reconciler or family", name.as_ref(), known));
        }
        for entry in self.entries.iter_mut().filter(|entry| entry.choice != Choice::LeftOut) {
            if names.iter().any(|name| entry.spec.is_called(name.as_ref())) == named {
                entry.choice = choice;
            }
        }
        Ok(self)
    }

    /// The spec of each reconciler that is not left out.
    pub(crate) fn chosen(&self) -> impl Iterator<Item = &Spec> {
        self.entries.iter().filter(|entry| entry.choice != Choice::LeftOut).map(|entry| &entry.spec)
    }

    /// A worker for each reconciler in each cluster, all of them off until a mode is chosen.
    pub(super) fn workers(&self, clusters: &[Cluster]) -> Vec<(Worker, Choice)> {
        let mut workers = Vec::new();
        for (index, &cluster) in clusters.iter().enumerate() {
            for entry in self.entries.iter().filter(|entry| index == 0 || !entry.spec.spans_clusters) {
                let off = WorkerMode::Off("left out".into());
                let mut worker = Worker::new(workers.len(), entry.reconciler.clone(), cluster, off);
                worker.is_built_in = entry.is_built_in;
                workers.push((worker, entry.choice));
            }
        }
        workers
    }

    /// As [`Registry::workers`], with all that are not left out in this `mode`.
    pub(super) fn workers_in(&self, mode: &WorkerMode, clusters: &[Cluster]) -> Vec<Worker> {
        let switch_on = |(mut worker, choice): (Worker, Choice)| {
            if choice != Choice::LeftOut {
                worker.set_mode(mode.clone());
            }
            worker
        };
        self.workers(clusters).into_iter().map(switch_on).collect()
    }
}
