//! A real cluster as the target of a scenario.

mod backlog;
mod client;
mod informer;
mod namespace;
mod requests;

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use client::Client;
use namespace::TestNamespace;

use crate::error::{Error, Result};
use crate::scenario::{Scenario, TestResult, TestRun};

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

    pub fn run(&self, scenario: &Scenario) -> TestRun {
        if let Some(reason) = scenario.needs_simulation(self.limits.waiting) {
            return TestResult::Skipped(reason).into();
        }
        let mut namespace = match TestNamespace::create(&self.client, scenario.namespace(), self.limits.patience) {
            Ok(namespace) => namespace,
            Err(error) => return TestResult::Failed(error).into(),
        };
        self.namespaces.lock().unwrap_or_else(PoisonError::into_inner).push(namespace.path());
        let outcome = namespace.prepare().and_then(|()| scenario.run_on(&mut namespace));
        let result = match (outcome.and(namespace.remove()), namespace.skipped.take()) {
            (_, Some(reason)) => TestResult::Skipped(reason),
            (Ok(()), None) => TestResult::Passed(Vec::new()),
            (Err(error), None) => TestResult::Failed(error),
        };
        TestRun { waited: namespace.waited, ..TestRun::of(&namespace, result) }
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
