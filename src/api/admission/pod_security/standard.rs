//! A level of the Pod Security Standards, and what its checks are written with.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value;

use super::{baseline, restricted};
use crate::object::tree::Tree;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Privileged,
    Baseline,
    Restricted,
}

const LEVELS: [(&str, Level); 3] =
    [("privileged", Level::Privileged), ("baseline", Level::Baseline), ("restricted", Level::Restricted)];

impl Level {
    pub fn named(name: &str) -> Option<Self> {
        LEVELS.into_iter().find(|(own, _)| *own == name).map(|(_, level)| level)
    }
}

/// Reads `v1.30` or `latest`. The outer `None` is for anything else.
pub(super) fn minor_of(version: &str) -> Option<Option<u32>> {
    if version == "latest" { Some(None) } else { version.strip_prefix("v1.")?.parse().ok().map(Some) }
}

#[derive(Clone, Copy)]
pub(super) struct Standard {
    pub level: Level,
    /// The release of Kubernetes whose checks apply; `None` for the latest.
    pub minor: Option<u32>,
}

pub(super) struct Violation {
    pub reason: &'static str,
    pub detail: String,
}

pub(super) type Check = fn(&Subject<'_>) -> Option<Violation>;

/// A pod or a pod template, and the standard that it is held to.
pub(super) struct Subject<'a> {
    pub pod: &'a Value,
    pub standard: Standard,
}

impl Standard {
    pub fn violations(self, pod: &Value) -> Vec<Violation> {
        let applies = |(level, _): &(Level, &[Check])| self.level >= *level;
        let levels = [(Level::Baseline, &baseline::CHECKS[..]), (Level::Restricted, &restricted::CHECKS[..])];
        let checks = levels.into_iter().filter(applies).flat_map(|(_, checks)| checks);
        checks.filter_map(|check| check(&Subject { pod, standard: self })).collect()
    }

    /// The standard and all that `pod` breaks of it, if it breaks any.
    pub fn verdict(self, pod: &Value) -> Option<String> {
        let all: Vec<_> = self.violations(pod).iter().map(|it| format!("{} ({})", it.reason, it.detail)).collect();
        (!all.is_empty()).then(|| format!("\"{self}\": {}", all.join(", ")))
    }
}

/// Writes `baseline:latest`.
impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (level, _) = LEVELS[self.level as usize];
        match self.minor {
            Some(minor) => write!(f, "{level}:v1.{minor}"),
            None => write!(f, "{level}:latest"),
        }
    }
}

pub(super) fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    ["/spec/initContainers", "/spec/containers", "/spec/ephemeralContainers"].into_iter().flat_map(|it| pod.items(it))
}

/// Who has a forbidden setting, and the values that they have.
#[derive(Default)]
pub(super) struct Offenders<'a> {
    pub is_pod: bool,
    pub containers: Vec<&'a str>,
    pub values: BTreeSet<String>,
}

impl<'a> Subject<'a> {
    /// Whether the standard is of this release, or of a later one.
    pub fn since(&self, minor: u32) -> bool {
        self.standard.minor.is_none_or(|own| own >= minor)
    }

    /// Whether a check of the restricted level, which came with this release, takes the place of the baseline's.
    pub fn is_restricted_since(&self, minor: u32) -> bool {
        self.standard.level == Level::Restricted && self.since(minor)
    }

    /// The containers that have any `forbidden` values.
    pub fn containers_with<I>(&self, forbidden: impl Fn(&'a Value) -> I) -> Option<Offenders<'a>>
    where
        I: IntoIterator<Item: ToString>,
    {
        let mut offenders = Offenders::default();
        for container in containers(self.pod) {
            let values: Vec<String> = forbidden(container).into_iter().map(|value| value.to_string()).collect();
            offenders.containers.extend((!values.is_empty()).then(|| container.text("/name")));
            offenders.values.extend(values);
        }
        (!offenders.containers.is_empty()).then_some(offenders)
    }

    /// The pod and the containers whose `securityContext` has a forbidden value at `path`.
    pub fn setters(&self, path: &str, is_forbidden: impl Fn(&Value) -> bool) -> Option<Offenders<'a>> {
        let value =
            |part: &'a Value| Some(part["securityContext"].at(path)).filter(|it| !it.is_null() && is_forbidden(it));
        let (mut offenders, of_pod) = (self.containers_with(value).unwrap_or_default(), value(&self.pod["spec"]));
        offenders.is_pod = of_pod.is_some();
        offenders.values.extend(of_pod.map(Value::to_string));
        (!offenders.values.is_empty()).then_some(offenders)
    }

    /// The containers that have no value at `path` of their `securityContext`, and inherit none from the pod.
    pub fn without(&self, path: &str) -> Option<Offenders<'a>> {
        let lacks = |part: &Value| part["securityContext"].at(path).is_null();
        self.containers_with(|container| (lacks(container) && lacks(&self.pod["spec"])).then_some(""))
    }
}

impl Offenders<'_> {
    /// The values as they were given: JSON, and so in quotes if they are text.
    pub fn listed(&self) -> String {
        Vec::from_iter(self.values.iter().map(String::as_str)).join(", ")
    }

    pub fn uses(&self) -> &'static str {
        plural(self.containers.len(), "uses", "use")
    }
}

/// Writes `pod and containers "a", "b"`.
impl fmt::Display for Offenders<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let containers = (!self.containers.is_empty()).then(|| named("container", &self.containers));
        f.write_str(&Vec::from_iter(self.is_pod.then(|| "pod".to_owned()).into_iter().chain(containers)).join(" and "))
    }
}

/// `volume "a"`, or `volumes "a", "b"`.
pub(super) fn named(noun: &str, names: &[&str]) -> String {
    let quoted: Vec<String> = names.iter().map(|name| format!("{name:?}")).collect();
    format!("{noun}{} {}", plural(names.len(), "", "s"), quoted.join(", "))
}

pub(super) fn plural(count: usize, one: &'static str, several: &'static str) -> &'static str {
    if count == 1 { one } else { several }
}

pub(super) fn violation(reason: &'static str, detail: String) -> Option<Violation> {
    Some(Violation { reason, detail })
}
