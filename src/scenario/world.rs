//! Steps that happen outside the API: to containers, machines and outside services.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::Simulation;
use super::file::duration;
use crate::api::Write;
use crate::error::{Error, Result};
use crate::object::{Kind, Object, Patch};
use crate::store::Target;
use crate::world::{BEHAVIOUR_ANNOTATION, Cloud, SILENT_ANNOTATION, set_readiness};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum WorldStep {
    /// The readiness probes of these pods fail.
    Unready(Target),
    /// They pass again.
    Ready(Target),
    /// The containers of these pods begin to crash.
    Crashes(Target),
    /// The kubelets of these nodes stop.
    Silent(Target),
    /// They come back.
    Back(Target),
    Cloud(CloudStep),
}

/// How the cloud answers from now on.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct CloudStep {
    #[serde(deserialize_with = "duration")]
    pub delay: Duration,
    pub down: bool,
}

impl WorldStep {
    /// Changes the outside services of `simulation`, and returns the writes that do the rest.
    pub fn happen(&self, simulation: &mut Simulation) -> Result<Vec<Write>> {
        let now = simulation.engine.now();
        let probe = |ready| move |pod: &Object| Write::change_status(pod, |tree| set_readiness(tree, ready, now));
        let annotate = |name: &'static str, value: Option<&'static str>| {
            move |object: &Object| {
                Write::patch(object.key(), Patch::Merge(json!({"metadata": {"annotations": {name: value}}})))
            }
        };
        match self {
            Self::Unready(pods) => for_each(simulation, pods, Kind::POD, probe(false)),
            Self::Ready(pods) => for_each(simulation, pods, Kind::POD, probe(true)),
            Self::Crashes(pods) => {
                for_each(simulation, pods, Kind::POD, annotate(BEHAVIOUR_ANNOTATION, Some("crashes")))
            }
            Self::Silent(nodes) => for_each(simulation, nodes, Kind::NODE, annotate(SILENT_ANNOTATION, Some(""))),
            Self::Back(nodes) => for_each(simulation, nodes, Kind::NODE, annotate(SILENT_ANNOTATION, None)),
            Self::Cloud(step) => {
                let cloud: &mut Cloud =
                    simulation.engine.outside_mut().ok_or_else(|| Error::new("this run has no cloud"))?;
                (cloud.delay, cloud.is_down) = (step.delay, step.down);
                Ok(Vec::new())
            }
        }
    }
}

fn for_each(
    simulation: &Simulation,
    target: &Target,
    kind: Kind,
    write: impl Fn(&Object) -> Write,
) -> Result<Vec<Write>> {
    let objects = simulation.existing(target)?;
    if objects[0].kind() != kind {
        return Err(Error::new(format!("this happens to {}, and `{target}` names none", kind.plural())));
    }
    Ok(objects.into_iter().map(write).collect())
}
