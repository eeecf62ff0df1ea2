//! A controller that is a program of its own.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::object::{Span, parse_duration};
use crate::scenario::program::Launcher;

#[cfg(feature = "live")]
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
#[cfg(feature = "live")]
const DEFAULT_QUIET_TIME: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(next_help_heading = "Outside controller")]
#[cfg_attr(not(feature = "live"), allow(dead_code))]
pub(in crate::cli) struct ControllerArgs {
    /// Start this shell command for each run, with $KUBECONFIG leading to the simulated cluster
    #[arg(long, value_name = "COMMAND", group = "real-time", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    controller: Option<String>,

    /// Give it only the rights of this ServiceAccount
    #[arg(long = "as", value_name = "NAMESPACE/NAME", requires = "controller", value_parser = account)]
    account: Option<(String, String)>,

    /// Leave out these built-in reconcilers or families, such as one that it replaces
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub without: Vec<String>,

    /// How long an expectation may take to come true, and the controller to connect or to rest
    /// [default: 10s, or 30s with --against]
    #[arg(long, value_name = "DURATION", requires = "real-time", value_parser = parse_duration)]
    pub timeout: Option<Duration>,

    /// How long it must have been silent for a step to end. It should outlast the pauses of its rate limiter
    /// [default: 100ms]
    #[arg(long, value_name = "DURATION", requires = "controller", value_parser = quiet_time)]
    quiet_time: Option<Duration>,

    /// Go by silence alone, and not by whether its threads sleep, as for a controller in a container
    #[arg(long, requires = "controller")]
    quiet_only: bool,
}

impl ControllerArgs {
    #[cfg(feature = "live")]
    pub fn launcher(&self) -> Result<Option<Box<dyn Launcher>>> {
        let Some(command) = self.controller.clone() else { return Ok(None) };
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let quiet_time = self.quiet_time.unwrap_or(DEFAULT_QUIET_TIME);
        if timeout < quiet_time.saturating_mul(10) {
            return Err(Error::new("--timeout has to be at least ten times --quiet-time"));
        }
        let (account, quiet_only) = (self.account.clone(), self.quiet_only);
        Ok(Some(Box::new(crate::live::controller::Controller { command, account, timeout, quiet_time, quiet_only })))
    }

    #[cfg(not(feature = "live"))]
    pub fn launcher(&self) -> Result<Option<Box<dyn Launcher>>> {
        self.controller
            .as_ref()
            .map_or(Ok(None), |_| Err(Error::new("--controller needs a build with the feature `live`")))
    }

    /// The arguments that run a saved scenario with the same program, each after a space.
    pub fn repeated(&self) -> String {
        let quoted = |command: &String| format!(" --controller '{}'", command.replace('\'', r"'\''"));
        let account = self.account.iter().map(|(namespace, name)| format!(" --as {namespace}/{name}"));
        let timeout = self.timeout.map(|timeout| format!(" --timeout {}", Span(timeout)));
        let quiet_time = self.quiet_time.map(|time| format!(" --quiet-time {}", Span(time)));
        let quiet_only = self.quiet_only.then(|| " --quiet-only".into());
        self.controller.iter().map(quoted).chain(account).chain(timeout).chain(quiet_time).chain(quiet_only).collect()
    }
}

fn account(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.strip_prefix("system:serviceaccount:").map_or(text.split_once('/'), |rest| rest.split_once(':'));
    let parts = parts.filter(|(namespace, name)| !namespace.is_empty() && !name.is_empty());
    parts.map(|(namespace, name)| (namespace.into(), name.into())).ok_or("write NAMESPACE/NAME of a ServiceAccount")
}

fn quiet_time(text: &str) -> Result<Duration> {
    Some(parse_duration(text)?).filter(|time| !time.is_zero()).ok_or_else(|| Error::new("it cannot be zero"))
}
