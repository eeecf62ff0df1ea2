//! A real cluster as the target of a scenario.

mod backlog;
mod client;
mod mirror;
mod requests;
mod sandbox;

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use client::Client;
use sandbox::Sandbox;

use crate::error::{Error, Result};
use crate::scenario::{Scenario, Trial, Verdict};

/// The namespace controller takes five seconds to begin, and pods have 30 to stop.
const TIME_TO_REMOVE: Duration = Duration::from_secs(90);

/// An API server on which scenarios run, each in a namespace of its own.
pub(crate) struct RealCluster {
    client: Client,
    limits: Limits,
    /// The paths of the namespaces that were made here.
    namespaces: Mutex<Vec<String>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// How long an expectation may take to come true.
    pub patience: Duration,
    /// The most that a scenario's `wait` steps may add up to.
    pub waiting: Duration,
}

impl RealCluster {
    /// Connects to the current context of `kubeconfig`. No other kubeconfig is looked at.
    pub fn connect(kubeconfig: &Path, limits: Limits) -> Result<Self> {
        let client = Client::connect(kubeconfig).map_err(|error| error.at(kubeconfig.display()))?;
        Ok(Self { client, limits, namespaces: Mutex::default() })
    }

    pub fn run(&self, scenario: &Scenario) -> Trial {
        if let Some(reason) = scenario.needs_simulation(self.limits.waiting) {
            return Verdict::Skipped(reason).into();
        }
        let mut sandbox = match Sandbox::create(&self.client, scenario.namespace(), self.limits.patience) {
            Ok(sandbox) => sandbox,
            Err(error) => return Verdict::Failed(error).into(),
        };
        self.namespaces.lock().unwrap_or_else(PoisonError::into_inner).push(sandbox.path());
        let outcome = sandbox.prepare().and_then(|()| scenario.run_on(&mut sandbox));
        let verdict = match (outcome.and(sandbox.remove()), sandbox.skipped.take()) {
            (_, Some(reason)) => Verdict::Skipped(reason),
            (Ok(()), None) => Verdict::Passed(Vec::new()),
            (Err(error), None) => Verdict::Failed(error),
        };
        Trial { waited: sandbox.waited, ..Trial::of(&sandbox, verdict) }
    }

    /// Waits until the scenarios' namespaces are gone, and tells of those that are not.
    pub fn finish(self) -> Vec<Error> {
        let mut left = self.namespaces.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.client.await_absence(&mut left, TIME_TO_REMOVE);
        let name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
        let warning = |name| {
            Error::new(format!("the namespace {name} is not gone yet")).help(format!("kubectl describe ns {name}"))
        };
        left.iter().map(|path| warning(name(path))).collect()
    }
}
