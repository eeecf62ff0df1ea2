//! What the report's timeline shows of one object. `page/types.d.ts` describes the same for the page.

use serde::Serialize;

use super::contents::Contents;
use crate::analysis::writer::Writer;
use crate::object::views::{Node, Pod, Service};
use crate::object::{Key, Kind, Object, Text, Time};

#[derive(Clone, Default, Serialize)]
pub(super) struct Lane {
    #[serde(skip)]
    pub owner: Option<Key>,
    #[serde(skip)]
    pub contents: Contents,
    pub versions: Vec<Version>,
    /// For a Service, how many endpoints are ready.
    pub ready: Series<usize>,
    /// For a pod, its node. A StatefulSet's pod comes back under the same name, perhaps elsewhere.
    node: Series<Text>,
    addresses: Series<Vec<Text>>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Version {
    pub at: Millis,
    pub state: State,
    /// What happened, to follow the object's name.
    pub text: String,
    /// What is wrong from now on, to follow the object's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<Writer>,
    /// Whether the writer is a person, or a program that is no part of Kubernetes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_external: bool,
    /// The position in the lane's [`Contents`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contents: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum State {
    Well,
    Unwell,
    Terminating,
    Gone,
    Unknown,
}

/// A moment as JavaScript counts it.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Millis(u128);

impl From<Time> for Millis {
    fn from(time: Time) -> Self {
        Self(time.since(Time::EPOCH).as_millis())
    }
}

/// The moments at which a value changes, and what it is from then on.
#[derive(Clone, Default, Serialize)]
pub(super) struct Series<T>(Vec<(Millis, Option<T>)>);

impl<T: PartialEq> Series<T> {
    pub fn set(&mut self, time: Time, value: Option<T>) {
        if self.0.last().and_then(|(_, last)| last.as_ref()) != value.as_ref() {
            self.0.push((time.into(), value));
        }
    }
}

impl Lane {
    /// Notes whom `object` belongs to, and where it runs and is reached.
    pub fn locate(&mut self, object: &Object, time: Time) {
        let key = object.key();
        let service = (key.kind() == Kind::ENDPOINTS).then(|| key.namesake(Kind::SERVICE));
        self.owner = object.meta().controller().map(|owner| owner.key(key)).or(service);
        self.node.set(time, node(object));
        self.addresses.set(time, addresses(object).filter(|found| !found.is_empty()));
    }
}

fn node(object: &Object) -> Option<Text> {
    let pod = (object.kind() == Kind::POD).then(|| object.view::<Pod>().ok())??;
    Some(pod.spec.node_name.clone()).filter(|name| !name.is_empty())
}

fn addresses(object: &Object) -> Option<Vec<Text>> {
    let all: Vec<&Text> = match object.kind() {
        Kind::POD => object.view::<Pod>().ok()?.ips().collect(),
        Kind::NODE => object.view::<Node>().ok()?.status.addresses.iter().map(|it| &it.address).collect(),
        Kind::SERVICE => {
            let Service { spec, status, .. } = object.view().ok()?;
            let balancers = status.load_balancer.ingress.iter().flat_map(|it| [&it.ip, &it.hostname]);
            let further = spec.cluster_ips.iter().filter(|ip| **ip != spec.cluster_ip);
            [&spec.cluster_ip].into_iter().chain(further).chain(&spec.external_ips).chain(balancers).collect()
        }
        _ => return None,
    };
    Some(all.into_iter().filter(|address| !["", "None", object.name()].contains(&address.as_str())).cloned().collect())
}
