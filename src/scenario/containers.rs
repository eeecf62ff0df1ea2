//! Rules for how a scenario's containers behave, by their spec and their configuration.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::target::Target;
use super::yaml;
use crate::object::views::{Container, Pod};
use crate::object::{Key, Time, Typed};
use crate::world::{Behaviour, Configuration, Inputs, Knowledge, Kubelet, Prediction, running_since, workload_of};

/// How one container of a workload behaves, while its inputs are as `when` says.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ContainerRule {
    /// A workload, or a pod that has none: `deployment/web`.
    of: Target,
    /// The container's name.
    name: String,
    /// Values by a container's field (`image`), a variable (`env.PORT`), or a key that is read through the
    /// environment or a volume (`env.configmap/settings/MODE`, `volumes.secret/tls/cert`). Null stands for absence.
    #[serde(default)]
    when: Inputs,
    /// As the annotation `kreplay/behaviour` spells it: `crashes`, `never-ready`, `exits:2 after 30s`.
    #[serde(deserialize_with = "yaml::parsed")]
    #[schemars(with = "String")]
    behaviour: Behaviour,
}

struct Rules {
    rules: Vec<ContainerRule>,
    /// Where a workload is that names no namespace.
    namespace: String,
}

/// A kubelet that follows the first of the `rules` that fits, and otherwise does as usual.
pub(super) fn kubelet(rules: &[ContainerRule], namespace: &str) -> Kubelet {
    Kubelet::knowing(Arc::new(Rules { rules: rules.to_vec(), namespace: namespace.into() }), Configuration::default())
}

impl Knowledge for Rules {
    fn predict(
        &self,
        pod: Typed<'_, Pod>,
        container: &Container,
        configuration: &Configuration,
        now: Time,
    ) -> Option<Prediction> {
        let (workload, started) = (workload_of(pod.object()), running_since(&pod, &container.name).unwrap_or(now));
        let rules = || self.rules.iter().filter(|rule| rule.name == container.name && self.names(&rule.of, &workload));
        rules().next()?;
        let inputs = configuration.inputs(pod.object(), &container.name, started, now);
        let fits = |rule: &&ContainerRule| {
            rule.when.iter().all(|(name, value)| inputs.get(name) == Some(value).filter(|it| !it.is_null()))
        };
        let behaviour =
            rules().find(fits).map_or_else(|| Behaviour::of(pod, container).ok(), |it| Some(it.behaviour.clone()))?;
        // Its files can change while it runs.
        let follows_files = rules().flat_map(|rule| rule.when.keys()).any(|name| name.starts_with("volumes."));
        let is_ready = (follows_files && !matches!(behaviour, Behaviour::Waits(..))).then(|| behaviour.turns_ready());
        Some(Prediction { is_ready, ..behaviour.into() })
    }
}

impl Rules {
    fn names(&self, target: &Target, workload: &Key) -> bool {
        workload.kind().is_called(&target.kind)
            && target.name.as_ref().is_none_or(|name| name == workload.name())
            && target.namespace.as_ref().unwrap_or(&self.namespace) == workload.namespace()
    }
}
