//! How a container behaves: the one question that a kubelet cannot answer from the API.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use super::spec::{KubeletPod, Role, containers_of};
use super::status::image_pulled_here;
use super::{images, script};
use crate::error::{Error, Result};
use crate::object::views::{Container, Pod};
use crate::object::{Span, Text, Typed, parse_duration};

/// Chooses the behaviour of a pod's main containers or, followed by `.NAME`, that of any one container.
pub(crate) const BEHAVIOUR_ANNOTATION: &str = "kreplay/behaviour";
pub(super) const START_DELAY_ANNOTATION: &str = "kreplay/start-delay";
pub(super) const STOP_DELAY_ANNOTATION: &str = "kreplay/stop-delay";
const INDEX_ANNOTATION: &str = "batch.kubernetes.io/job-completion-index";

/// How long starting, stopping, and the work of a container that ends take, unless an annotation says otherwise.
const DEFAULT_DELAY: Duration = Duration::from_secs(1);

/// As an annotation, it leaves the behaviour to the restart policy, whatever the image and the command suggest.
const HEALTHY: &str = "healthy";

const NAMES: [&str; 8] =
    [HEALTHY, "runs", "never-ready", "crashes", "exits:CODE", "out-of-memory", "cannot-pull", "waits:REASON"];

/// What a container does each time that it is started. It is spelt as in the annotation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Behaviour {
    /// It is ready until it is stopped.
    Runs,
    NeverReady,
    Exits(Exit),
    CannotPull,
    /// It does not start, for this reason and with this message.
    Waits(Text, String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Exit {
    /// How long the container has run by then.
    pub after: Duration,
    pub code: i32,
    pub is_out_of_memory: bool,
}

impl Exit {
    /// After `SIGKILL`.
    pub const KILLED: i32 = 137;
    /// After `SIGTERM`.
    pub const INTERRUPTED: i32 = 143;
    pub const OUT_OF_MEMORY: Self = Self { is_out_of_memory: true, ..Self::with_code(Self::KILLED) };

    pub const fn with_code(code: i32) -> Self {
        Self { after: DEFAULT_DELAY, code, is_out_of_memory: false }
    }

    pub(super) fn reason(&self) -> &'static str {
        match self.code {
            _ if self.is_out_of_memory => "OOMKilled",
            0 => "Completed",
            _ => "Error",
        }
    }
}

impl Behaviour {
    /// Goes by the pod's annotations, or else by the container's image, its command and its restart policy.
    ///
    /// The images follow the rules of the registry in `cluster/`, so a scenario without annotations runs on real nodes too.
    pub fn of(pod: Typed<'_, Pod>, container: &Container) -> Result<Self> {
        let (annotations, role) = (pod.object().annotations()?, Role::of(&pod, container));
        // An init container that is not told otherwise adds nothing to the pod's start delay.
        let shortest_run = if role == Role::Init { Duration::ZERO } else { DEFAULT_DELAY };
        let exits =
            |after: Duration, code| Self::Exits(Exit { after: after.max(shortest_run), ..Exit::with_code(code) });
        let healthy = if role.restarts(&pod.spec.restart_policy, 0) { Self::Runs } else { exits(Duration::ZERO, 0) };

        let own = annotations.get(&format!("{BEHAVIOUR_ANNOTATION}.{}", container.name));
        if let Some(text) = own.or_else(|| annotations.get(BEHAVIOUR_ANNOTATION).filter(|_| role == Role::Main)) {
            return if text == HEALTHY { Ok(healthy) } else { text.parse() };
        }
        let (_, tag) = images::split(&container.image);
        let command_line = pod.object().view::<KubeletPod>()?.spec.command_line(&container.name);
        Ok(match script::outcome(&command_line, annotations.get(INDEX_ANNOTATION)) {
            _ if tag.contains("missing") => Self::CannotPull,
            _ if tag.contains("crash") || was_recorded_crashing(pod, container) => Self::Exits(Exit::with_code(1)),
            _ if role != Role::Init && container.image.contains("broken") => Self::NeverReady,
            Some(script::Outcome::Exits(after, code)) => exits(after, code),
            Some(script::Outcome::Runs) => Self::Runs,
            None => healthy,
        })
    }

    /// One that fails at once never passes a probe.
    pub fn turns_ready(&self) -> bool {
        match self {
            Self::Exits(exit) => exit.code == 0 || exit.after > DEFAULT_DELAY,
            other => *other == Self::Runs,
        }
    }
}

impl FromStr for Behaviour {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(waiting) = text.strip_prefix("waits:").filter(|waiting| !waiting.is_empty()) {
            let (reason, message) = waiting.split_once(' ').unwrap_or((waiting, ""));
            return Ok(Self::Waits(reason.into(), message.into()));
        }
        let (name, after) = text.split_once(" after ").map_or((text, None), |(name, after)| (name, Some(after)));
        let exit = match (name, after) {
            ("runs", None) => return Ok(Self::Runs),
            ("never-ready", None) => return Ok(Self::NeverReady),
            ("cannot-pull", None) => return Ok(Self::CannotPull),
            ("crashes", _) => Some(Exit::with_code(1)),
            ("out-of-memory", _) => Some(Exit::OUT_OF_MEMORY),
            _ => name
                .strip_prefix("exits:")
                .and_then(|code| code.parse::<u8>().ok())
                .map(|code| Exit::with_code(code.into())),
        };
        let exit = exit.ok_or_else(|| Error::unknown_name("behaviour", text, NAMES))?;
        Ok(Self::Exits(Exit { after: after.map_or(Ok(exit.after), parse_duration)?, ..exit }))
    }
}

impl fmt::Display for Behaviour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Runs => f.write_str("runs"),
            Self::NeverReady => f.write_str("never-ready"),
            Self::Exits(exit) if exit.is_out_of_memory => write!(f, "out-of-memory after {}", Span(exit.after)),
            Self::Exits(exit) => write!(f, "exits:{} after {}", exit.code, Span(exit.after)),
            Self::CannotPull => f.write_str("cannot-pull"),
            Self::Waits(reason, message) => f.write_str(format!("waits:{reason} {message}").trim_end()),
        }
    }
}

/// A crash loop that a simulation took over from a trace does not heal by itself.
fn was_recorded_crashing(pod: Typed<'_, Pod>, container: &Container) -> bool {
    let mut statuses = pod.status.init_container_statuses.iter().chain(&pod.status.container_statuses);
    statuses.any(|status| status.name == container.name && status.restart_count > 1 && !status.ready)
        && image_pulled_here(pod.object(), &container.name).is_none()
}

pub(super) fn delay(pod: Typed<'_, Pod>, annotation: &str) -> Result<Duration> {
    let delay = pod.object().annotations()?.get(annotation).map_or(Ok(DEFAULT_DELAY), parse_duration);
    delay.map_err(|error| error.at(format_args!("{}: {annotation}", pod.key())))
}

/// A misspelt behaviour would otherwise pass for a healthy one, also in a pod that never gets to start.
pub(super) fn check_annotations(pod: Typed<'_, Pod>) -> Result<()> {
    for (key, name) in pod.object().annotations()?.iter() {
        let Some(suffix) = key.strip_prefix(BEHAVIOUR_ANNOTATION) else { continue };
        let containers = || containers_of(&pod).map(|container| container.name.as_str());
        let container = suffix.trim_start_matches('.');
        let names_container = suffix.starts_with('.') && containers().any(|own| own == container);
        if !suffix.is_empty() && !names_container {
            return Err(
                Error::unknown_name("container", container, containers()).at(format_args!("{}: {key}", pod.key()))
            );
        }
        if name != HEALTHY {
            name.parse::<Behaviour>().map_err(|error| error.at(pod.key()))?;
        }
    }
    Ok(())
}
