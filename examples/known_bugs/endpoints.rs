//! Endpoints with the ready pods of each Service.

use kreplay::{
    Change, Context, Key, Kind, Object, Plan, Query, Queue, Reconciler, Registry, Spec, Unknown, View, Write,
};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flaw {
    /// It takes the pods that it has seen so far for all there are.
    ActsBeforeSync,
    /// It never looks again when the update that it made shows up.
    IgnoresUpdates,
    /// It never looks again when the deletion that it made shows up.
    IgnoresDeletions,
}

#[derive(Clone)]
struct Controller(Option<Flaw>);

pub fn before_sync(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Controller(is_flawed.then_some(Flaw::ActsBeforeSync)))
}

pub fn stale_cache(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Controller(is_flawed.then_some(Flaw::IgnoresUpdates)))
}

pub fn deleted_cache(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Controller(is_flawed.then_some(Flaw::IgnoresDeletions)))
}

impl Reconciler for Controller {
    fn spec(&self) -> Spec {
        Spec::new("endpoints").reads(Kind::SERVICE).reads(Kind::POD).reads(Kind::ENDPOINTS)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        match (change.key().kind(), change.after(), self.0) {
            (Kind::POD, ..) => queue.extend(services_of(change, view)),
            (Kind::ENDPOINTS, Some(_), Some(Flaw::IgnoresUpdates)) => {}
            (Kind::ENDPOINTS, None, Some(Flaw::IgnoresDeletions)) => {}
            _ => queue.add(change.key().namesake(Kind::SERVICE)),
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let current = cx.object(&key.namesake(Kind::ENDPOINTS))?;
        cx.caught_up([Kind::SERVICE])?;
        if cx.object(key)?.is_none() {
            return Ok(current.map(Write::delete).into_iter().collect());
        }
        let pods = cx.seen(Kind::POD, backends(key));
        if cx.has_listed(Kind::POD, key.namespace()) || self.0 != Some(Flaw::ActsBeforeSync) {
            cx.caught_up([Kind::POD])?;
        }
        let address = |ip| json!({"ip": ip});
        let addresses: Vec<Value> = pods.into_iter().filter_map(ready_ip).map(address).collect();
        let subsets = json!((!addresses.is_empty()).then(|| [json!({"addresses": addresses})]));
        Ok(match current {
            Some(current) if current.tree()["subsets"] == subsets => Plan::none(),
            Some(current) => Write::edit(current, [("/subsets", subsets)]).into(),
            None => Write::create(&key.namesake(Kind::ENDPOINTS), json!({"subsets": subsets})).into(),
        })
    }
}

/// In these scenarios a Service selects the pods whose `app` is its name.
pub fn backends(service: &Key) -> Query<'_> {
    Query::Labelled(service.namespace(), "app", service.name())
}

pub fn services_of(pod: &Change, view: &View<'_>) -> Vec<Key> {
    view.seen(Kind::SERVICE, Query::Selecting(pod.object())).into_iter().map(|service| service.key().clone()).collect()
}

pub fn ready_ip(pod: &Object) -> Option<Value> {
    super::nodes::is_ready(pod).then(|| pod.tree()["status"]["podIP"].take())
}
