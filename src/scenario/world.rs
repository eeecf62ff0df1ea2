//! Steps that happen outside the API: to containers, machines and outside services.

use std::str::FromStr;
use std::time::Duration;

use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Simulation;
use super::schema::ShortOrLong;
use super::target::Target;
use super::yaml::short_or_long;
use crate::api::Write;
use crate::engine::exact_duration;
use crate::error::{Error, Result};
use crate::object::{Kind, Object, Patch};
use crate::reconcilers::brokers::CatalogReply;
use crate::world::{BEHAVIOUR_ANNOTATION, BrokerServers, Cloud, Exit, SILENT_ANNOTATION, StatusEdit};

/// Something that happens outside the API.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum WorldStep {
    /// The readiness probes of these pods fail.
    Unready(Target),
    /// They pass again.
    Ready(Target),
    /// The containers of these pods begin to crash.
    Crashes(Target),
    /// The running containers of these pods exit, once. What follows depends on their restart policy.
    Exits(
        #[serde(deserialize_with = "short_or_long")]
        #[schemars(with = "ShortOrLong<ExitStep>")]
        ExitStep,
    ),
    /// They are killed for running out of memory, once.
    Oom(
        #[serde(deserialize_with = "short_or_long")]
        #[schemars(with = "ShortOrLong<OomStep>")]
        OomStep,
    ),
    /// The kubelets of these nodes stop.
    Silent(Target),
    /// They come back.
    Back(Target),
    /// The cloud answers differently.
    Cloud(CloudStep),
    /// A service broker answers differently.
    Broker(BrokerStep),
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExitStep {
    pods: Target,
    /// By default, every container that runs and is no sidecar.
    container: Option<String>,
    /// The exit code. By default 0.
    #[serde(default)]
    code: u8,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OomStep {
    pods: Target,
    /// By default, every container that runs and is no sidecar.
    container: Option<String>,
}

impl FromStr for ExitStep {
    type Err = Error;

    fn from_str(pods: &str) -> Result<Self> {
        Ok(Self { pods: pods.parse()?, ..Self::default() })
    }
}

impl FromStr for OomStep {
    type Err = Error;

    fn from_str(pods: &str) -> Result<Self> {
        Ok(Self { pods: pods.parse()?, ..Self::default() })
    }
}

/// How the cloud answers from now on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CloudStep {
    /// How long a new load balancer takes to get its address.
    #[serde(deserialize_with = "exact_duration::deserialize")]
    #[schemars(with = "String", transform = without_default)]
    pub delay: Duration,
    /// Whether every call fails.
    pub down: bool,
}

/// How a service broker answers from now on. Give one of `catalog`, `body` and `fails`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BrokerStep {
    /// `NAME`, or `NAMESPACE/NAME` for the broker of one namespace.
    name: String,
    /// An Open Service Broker catalog.
    catalog: Option<Value>,
    /// The text of the reply, which need not be JSON.
    body: Option<String>,
    /// The error with which every request fails.
    fails: Option<String>,
}

impl BrokerStep {
    fn reply(&self) -> Result<CatalogReply> {
        match (&self.catalog, &self.body, &self.fails) {
            (Some(Value::String(_)), None, None) => {
                Err(Error::new("`catalog` is a string").help("write the catalog in place, or give its text as `body`"))
            }
            (Some(catalog), None, None) => Ok(CatalogReply::Body(catalog.to_string().into())),
            (None, Some(body), None) => Ok(CatalogReply::Body(body.into())),
            (None, None, Some(cause)) => Ok(CatalogReply::Failure(cause.into())),
            _ => Err(Error::new("a broker needs exactly one of `catalog`, `body` and `fails`")),
        }
    }
}

impl WorldStep {
    /// The objects that it happens to.
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Unready(pods) | Self::Ready(pods) | Self::Crashes(pods) => Some(pods),
            Self::Exits(ExitStep { pods, .. }) | Self::Oom(OomStep { pods, .. }) => Some(pods),
            Self::Silent(nodes) | Self::Back(nodes) => Some(nodes),
            Self::Cloud(_) | Self::Broker(_) => None,
        }
    }

    /// The pods and their new readiness, if that is all that it changes. That takes no more than the API.
    pub fn readiness(&self) -> Option<(&Target, bool)> {
        match self {
            Self::Unready(pods) => Some((pods, false)),
            Self::Ready(pods) => Some((pods, true)),
            _ => None,
        }
    }

    /// Changes the outside services of `simulation`, and returns the writes that do the rest.
    pub fn happen(&self, simulation: &mut Simulation) -> Result<Vec<Write>> {
        let now = simulation.engine.now();
        let probe = |ready| move |pod: &Object| Ok(StatusEdit::of(pod, now)?.probed(ready).write());
        let annotate = |name: &'static str, value: Option<&'static str>| {
            move |object: &Object| {
                Ok(Write::patch(object.key(), Patch::Merge(json!({"metadata": {"annotations": {name: value}}}))))
            }
        };
        match self {
            Self::Unready(pods) => for_each(simulation, pods, Kind::POD, probe(false)),
            Self::Ready(pods) => for_each(simulation, pods, Kind::POD, probe(true)),
            Self::Crashes(pods) => {
                for_each(simulation, pods, Kind::POD, annotate(BEHAVIOUR_ANNOTATION, Some("crashes")))
            }
            Self::Exits(ExitStep { pods, container, code }) => {
                end(simulation, pods, container.as_deref(), &Exit::with_code((*code).into()))
            }
            Self::Oom(OomStep { pods, container }) => end(simulation, pods, container.as_deref(), &Exit::OUT_OF_MEMORY),
            Self::Silent(nodes) => for_each(simulation, nodes, Kind::NODE, annotate(SILENT_ANNOTATION, Some(""))),
            Self::Back(nodes) => for_each(simulation, nodes, Kind::NODE, annotate(SILENT_ANNOTATION, None)),
            Self::Cloud(step) => {
                let cloud: &mut Cloud = simulation.outside_mut().ok_or_else(|| Error::new("this run has no cloud"))?;
                (cloud.delay, cloud.is_down) = (step.delay, step.down);
                Ok(Vec::new())
            }
            Self::Broker(step) => {
                let servers: &mut BrokerServers =
                    simulation.outside_mut().ok_or_else(|| Error::new("this run has no service brokers"))?;
                servers.answer(&step.name, step.reply()?).map(|()| Vec::new())
            }
        }
    }
}

fn end(simulation: &Simulation, pods: &Target, container: Option<&str>, exit: &Exit) -> Result<Vec<Write>> {
    let write = |pod: &Object| {
        let Some(edit) = StatusEdit::of(pod, simulation.engine.now())?.exited(container, exit) else {
            let which = container.map(|name| format!(" `{name}`")).unwrap_or_default();
            let error = Error::new(format!("{} has no running container{which}", pod.key()));
            return Err(error.help("wait for it to start; `kreplay/behaviour: runs` keeps one from ending by itself"));
        };
        Ok(edit.write())
    };
    for_each(simulation, pods, Kind::POD, write)
}

fn for_each(
    simulation: &Simulation,
    target: &Target,
    kind: Kind,
    write: impl Fn(&Object) -> Result<Write>,
) -> Result<Vec<Write>> {
    let objects = simulation.existing(target)?;
    if objects[0].kind() != kind {
        return Err(Error::new(format!("this happens to {}, and `{target}` names none", kind.plural())));
    }
    objects.into_iter().map(write).collect()
}

/// The default that is derived for a duration is a map, not the text that a scenario has.
fn without_default(schema: &mut Schema) {
    schema.remove("default");
}
