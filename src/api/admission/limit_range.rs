//! Gives containers the defaults of their namespace's LimitRanges, and holds pods and claims to their bounds.

use serde::Deserialize;
use serde_json::Value;

use super::{Attempt, Plugin, joined};
use crate::api::{Refusal, Request};
use crate::object::amount::Amount;
use crate::object::tree::{Tree, annotation};
use crate::object::views::{Amounts, Demand, Limit, LimitRange, PodDemand};
use crate::object::{Kind, Text};

pub(super) struct LimitRanger;

impl Plugin for LimitRanger {
    fn mutate(&self, request: &Request<'_>, pod: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if request.key.kind() == Kind::POD && was.is_none() {
            ranges(request).for_each(|range| fill_defaults(range, pod));
        }
        Ok(())
    }

    fn validate(&self, request: &Request<'_>, attempt: &mut Attempt<'_>) -> Result<(), Refusal> {
        let pod = attempt.writes(Kind::POD).filter(|_| attempt.old.is_none());
        // A claim that is out of bounds must still be able to lose its finalizer.
        let claim = attempt.writes(Kind::PERSISTENT_VOLUME_CLAIM).filter(|(claim, _)| !claim.meta().is_terminating());
        let Some((object, tree)) = pod.or(claim) else { return Ok(()) };
        for range in ranges(request) {
            let limits = range.spec.limits.iter();
            let breaches: Vec<String> = if pod.is_some() {
                let pod = object.view::<PodDemand>().map_err(Refusal::bad_request)?;
                limits.flat_map(|limit| breaches_by_pod(limit, pod)).collect()
            } else {
                let claim = Demand::deserialize(tree.at("/spec/resources")).unwrap_or_default();
                limits.flat_map(|limit| breaches_by_claim(limit, &claim)).collect()
            };
            joined(breaches).map_or(Ok(()), |why| Err(attempt.forbidden(why)))?;
        }
        Ok(())
    }
}

fn ranges<'a>(request: &Request<'a>) -> impl Iterator<Item = &'a LimitRange> + use<'a> {
    request.in_namespace(Kind::LIMIT_RANGE).into_iter().filter_map(|range| range.view().ok())
}

fn fill_defaults(range: &LimitRange, pod: &mut Value) {
    let of_containers = || range.spec.limits.iter().filter(|limit| limit.subject == "Container");
    let requests: Amounts = of_containers().flat_map(|limit| limit.default_request.clone()).collect();
    let limits: Amounts = of_containers().flat_map(|limit| limit.default.clone()).collect();
    let mut notes = Vec::new();
    for (list, noun) in [("/spec/containers", "container"), ("/spec/initContainers", "init container")] {
        for container in pod.items_mut(list) {
            for (side, defaults) in [("request", &requests), ("limit", &limits)] {
                let mut filled = Vec::new();
                for (resource, amount) in defaults {
                    let path = format!("/resources/{side}s/{}", resource.replace('/', "~1"));
                    if container.at(&path).is_null() {
                        container.set(&path, amount.to_string());
                        filled.push(resource.as_str());
                    }
                }
                let name = container.text("/name");
                notes.extend((!filled.is_empty()).then(|| format!("{} {side} for {noun} {name}", filled.join(", "))));
            }
        }
    }
    if !notes.is_empty() {
        pod.set(&annotation("kubernetes.io/limit-ranger"), format!("LimitRanger plugin set: {}", notes.join("; ")));
    }
}

fn breaches_by_pod(limit: &Limit, pod: &PodDemand) -> Vec<String> {
    let demands = match limit.subject.as_str() {
        "Container" => pod.containers.iter().map(|(_, demand)| demand).collect(),
        "Pod" => vec![&pod.total],
        _ => Vec::new(),
    };
    let breaches = |demand| {
        let check = move |bound| Bound::of(limit, bound, demand);
        let low = limit.min.iter().filter_map(move |bound| check(bound).as_minimum());
        let high = limit.max.iter().filter_map(move |bound| check(bound).as_maximum());
        low.chain(high).chain(limit.max_limit_request_ratio.iter().filter_map(move |bound| check(bound).as_ratio()))
    };
    demands.into_iter().flat_map(breaches).collect()
}

fn breaches_by_claim(limit: &Limit, claim: &Demand) -> Vec<String> {
    if limit.subject != "PersistentVolumeClaim" {
        return Vec::new();
    }
    let check = |bound| Bound { limit: None, ..Bound::of(limit, bound, claim) };
    let low = limit.min.iter().filter_map(|bound| check(bound).as_minimum());
    low.chain(limit.max.iter().filter_map(|bound| check(bound).as_maximum_request())).collect()
}

/// One bound on one resource, and what is asked of that resource. Each method words a breach, if there is one.
struct Bound<'a> {
    subject: &'a str,
    resource: &'a str,
    bound: Amount,
    request: Option<Amount>,
    limit: Option<Amount>,
}

impl<'a> Bound<'a> {
    fn of(limit: &'a Limit, (resource, bound): (&'a Text, &Amount), demand: &Demand) -> Self {
        let [request, own_limit] = [&demand.requests, &demand.limits].map(|side| side.get(resource).copied());
        Self { subject: &limit.subject, resource, bound: *bound, request, limit: own_limit }
    }

    fn as_minimum(&self) -> Option<String> {
        let is_low = |amount: Amount| amount < self.bound;
        self.breach("minimum", [("request", self.request), ("limit", self.limit)], is_low)
    }

    fn as_maximum(&self) -> Option<String> {
        let is_high = |amount: Amount| amount > self.bound;
        self.breach("maximum", [("limit", self.limit), ("request", self.request)], is_high)
    }

    fn as_maximum_request(&self) -> Option<String> {
        let is_high = |amount: Amount| amount > self.bound;
        self.breach("maximum", [("request", self.request), ("limit", None)], is_high)
    }

    /// The first of the `sides` must be given, and neither may be `beyond` the bound.
    fn breach(&self, end: &str, sides: [(&str, Option<Amount>); 2], beyond: impl Fn(Amount) -> bool) -> Option<String> {
        let Self { subject, resource, bound, .. } = self;
        let rule = || format!("{end} {resource} usage per {subject} is {bound}");
        if let (side, None) = sides[0] {
            return Some(format!("{}.  No {side} is specified", rule()));
        }
        let (side, amount) = sides.into_iter().find(|(_, amount)| amount.is_some_and(&beyond))?;
        Some(format!("{}, but {side} is {}", rule(), amount?))
    }

    fn as_ratio(&self) -> Option<String> {
        let Self { subject, resource, bound, .. } = self;
        let rule = format!("{resource} max limit to request ratio per {subject} is {bound}");
        let [request, limit] = [self.request, self.limit].map(|side| side.map_or(0, |amount| amount.nanos));
        if request == 0 || limit == 0 {
            let side = if request == 0 { "request" } else { "limit" };
            return Some(format!("{rule}, but no {side} is specified or {side} is 0"));
        }
        let ratio = limit as f64 / request as f64;
        (ratio > bound.nanos as f64 / 1e9).then(|| format!("{rule}, but provided ratio is {ratio:.6}"))
    }
}
