//! What the command line says of the program.

use std::time::Duration;

use crate::api::rbac::User;
use crate::error::{Error, Result};
use crate::object::{Key, Kind};
use crate::scenario::{Simulation, Testbed};

pub(crate) struct Controller {
    /// A line for `sh`.
    pub command: String,
    /// The ServiceAccount whose rights it has, as namespace and name. Without one it may do anything.
    pub account: Option<(String, String)>,
    /// How long it may take to connect, to come to rest, and to make an expectation true.
    pub timeout: Duration,
    /// How long it must have been silent for a step to end.
    pub quiet_time: Duration,
    /// Whether to go by that alone, and not look at its threads.
    pub quiet_only: bool,
}

impl Controller {
    pub(super) fn user(&self, simulation: &Simulation) -> Result<User> {
        let Some((namespace, name)) = &self.account else { return Ok(User::admin()) };
        let account = Key::new(Testbed::home(simulation).cluster, Kind::SERVICE_ACCOUNT, namespace, name);
        if simulation.store().get(&account).is_none() {
            let error = Error::new(format!("--as names {account}, which is not there when the controller starts"));
            return Err(error.help("apply it and its roles in the scenario's first step"));
        }
        Ok(User::service_account(namespace, name))
    }
}
