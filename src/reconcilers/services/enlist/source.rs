//! What an annotated Service or Deployment asks for.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::merge::KINDS;
use crate::error::Result;
use crate::object::tree::Tree;
use crate::object::views::nullable;
use crate::object::{Key, Kind, Object, Text};

const PROXY: &str = "skupper.io/proxy";

/// Skupper has put its own selector on a Service that has this.
const ORIGINAL_SELECTOR: &str = "internal.skupper.io/original-selector";

/// Identifies one target of one record.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Claim {
    pub address: Text,
    pub protocol: Text,
    /// The target's name. That of a Service has none.
    pub target: Option<Text>,
}

pub(super) struct Source {
    pub key: Key,
    pub claim: Claim,
    pub offer: Offer,
}

pub(super) enum Offer {
    Target {
        /// Zero if there is none.
        port: i64,
        target: Value,
        /// The weight, if it is no number.
        bad_weight: Option<Text>,
    },
    /// The Service's selector is no longer its own, so its target has to stay as it is.
    TakenOver,
    Portless,
    /// The address cannot be a key of a ConfigMap.
    BadAddress,
}

pub(super) fn is_source(object: &Object) -> bool {
    // Most objects are ruled out without decoding anything.
    KINDS.contains(&object.kind())
        && object.outlined().metadata("annotations").is_some_and(|all| all.contains("skupper.io"))
        && annotation(object, PROXY).is_some()
}

impl Source {
    /// What `object` asks for, if it is annotated.
    pub fn of(object: &Object) -> Result<Option<Self>> {
        let Some(protocol) = annotation(object, PROXY).filter(|_| is_source(object)) else { return Ok(None) };
        let or_name = |name| Text::from(annotation(object, name).unwrap_or(object.name()));
        let (address, target, offer) = if object.kind() == Kind::SERVICE {
            (object.name().into(), None, service_offer(object)?)
        } else {
            let (address, name) = (or_name("skupper.io/address"), or_name("skupper.io/version"));
            let is_key = address.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
            let offer = if is_key { deployment_offer(object, &name)? } else { Offer::BadAddress };
            (address, Some(name), offer)
        };
        Ok(Some(Self { key: object.key().clone(), claim: Claim { address, protocol: protocol.into(), target }, offer }))
    }

    /// Whether it keeps its target in a record of this `protocol`.
    pub fn claims(&self, protocol: &str) -> bool {
        match self.offer {
            Offer::Target { .. } => self.claim.protocol == protocol,
            Offer::TakenOver => true,
            Offer::Portless | Offer::BadAddress => false,
        }
    }
}

/// An empty annotation counts as absent.
fn annotation<'a>(object: &'a Object, name: &str) -> Option<&'a str> {
    object.annotations().ok()?.get(name).filter(|value| !value.is_empty())
}

fn service_offer(service: &Object) -> Result<Offer> {
    let spec = &service.view::<Specified<ServiceSpec>>()?.spec;
    Ok(match spec.ports.first() {
        _ if annotation(service, ORIGINAL_SELECTOR).is_some() => Offer::TakenOver,
        None => Offer::Portless,
        Some(port) => {
            let mut target = json!({"selector": spec.selector.0});
            target.set("/targetPort", port.get("targetPort").filter(|port| *port != 0 && *port != "").cloned());
            Offer::Target { port: port["port"].as_i64().unwrap_or(0), target, bad_weight: None }
        }
    })
}

fn deployment_offer(deployment: &Object, name: &str) -> Result<Offer> {
    let spec = &deployment.view::<Specified<DeploymentSpec>>()?.spec;
    let written = annotation(deployment, "skupper.io/weight");
    let weight = written.and_then(number);
    let bad_weight = written.filter(|_| weight.is_none()).map(Text::from);
    let mut target = json!({"name": name, "selector": spec.selector.match_labels.0});
    target.set("/weight", weight);
    let port = spec.template.at("/spec/containers/0/ports/0/containerPort").as_i64().unwrap_or(0);
    Ok(Offer::Target { port, target, bad_weight })
}

/// The finite number that JavaScript's `Number` makes of `text`. A whole one is written without a fraction.
fn number(text: &str) -> Option<Value> {
    let text = text.trim().to_ascii_lowercase();
    let number: f64 = match text.split_at_checked(2) {
        _ if text.is_empty() => 0.0,
        Some(("0x", digits)) => u32::from_str_radix(digits, 16).ok()?.into(),
        Some(("0o", digits)) => u32::from_str_radix(digits, 8).ok()?.into(),
        Some(("0b", digits)) => u32::from_str_radix(digits, 2).ok()?.into(),
        _ => text.parse().ok().filter(|number: &f64| number.is_finite())?,
    };
    Some(if number as i64 as f64 == number { json!(number as i64) } else { json!(number) })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Specified<T> {
    spec: T,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServiceSpec {
    #[serde(deserialize_with = "nullable")]
    selector: Pairs,
    #[serde(deserialize_with = "nullable")]
    ports: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeploymentSpec {
    #[serde(deserialize_with = "nullable")]
    selector: LabelSelector,
    template: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LabelSelector {
    #[serde(deserialize_with = "nullable")]
    match_labels: Pairs,
}

/// Labels as `app=web,tier=front`, in the order of the document.
#[derive(Default)]
struct Pairs(String);

impl<'de> Deserialize<'de> for Pairs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Pairs {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of strings")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut pairs = Vec::new();
        while let Some((key, value)) = map.next_entry::<Text, Text>()? {
            pairs.push(format!("{key}={value}"));
        }
        Ok(Self(pairs.join(",")))
    }
}
