//! A load balancer in a cloud for each Service.

use std::collections::BTreeSet;

use kreplay::{Context, Key, Kind, Outside, Plan, Reconciler, Registry, Spec, Text, Time, Unknown, Write};

const FINALIZER: &str = "service.kubernetes.io/load-balancer-cleanup";

/// Balancers by the key and uid of their Service.
#[derive(Clone, Default)]
struct Cloud(BTreeSet<(Key, Text)>);

enum Request {
    Ensure(Key, Text),
    /// Deletes the balancers of this name, but for that of this uid.
    DeleteAllBut(Key, Option<Text>),
}

impl Outside for Cloud {
    type Request = Request;
    type Reply = bool;

    fn call(&mut self, request: Request, _now: Time) -> bool {
        match request {
            Request::Ensure(key, uid) => _ = self.0.insert((key, uid)),
            Request::DeleteAllBut(key, kept) => self.0.retain(|(own, uid)| *own != key || Some(uid) == kept.as_ref()),
        }
        true
    }

    fn failure(&self) -> Option<bool> {
        Some(false)
    }

    fn inventory(&self) -> Vec<String> {
        self.0.iter().map(|(service, _)| format!("a load balancer for {service}")).collect()
    }
}

/// With either flaw it holds no finalizer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flaw {
    /// Only its queue says that a balancer has to go.
    KeepsItInMemory,
    /// It takes a Service that was deleted and created again for the same one.
    GoesByName,
}

#[derive(Clone)]
struct Controller(Option<Flaw>);

pub fn forgotten(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Controller(is_flawed.then_some(Flaw::KeepsItInMemory))).with_outside(Cloud::default())
}

/// Going by the uid mends it. A finalizer would also hold the old Service, and the new one could not be made at once.
pub fn of_a_namesake(registry: Registry, is_flawed: bool) -> Registry {
    registry
        .with(Controller(Some(if is_flawed { Flaw::GoesByName } else { Flaw::KeepsItInMemory })))
        .with_outside(Cloud::default())
}

impl Reconciler for Controller {
    fn spec(&self) -> Spec {
        Spec::new("load-balancer").reads(Kind::SERVICE)
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let service = cx.object(key)?;
        let live = service.filter(|service| !service.meta().is_terminating());
        if let Some(unheld) = live.filter(|service| self.0.is_none() && !service.meta().has_finalizer(FINALIZER)) {
            return Ok(Write::add_finalizer(unheld, FINALIZER).into());
        }
        let uid = live.map(|service| service.meta().uid.clone());
        let sweeps = uid.is_none() || self.0 != Some(Flaw::GoesByName);
        let sweep = sweeps.then(|| Request::DeleteAllBut(key.clone(), uid.clone()));
        for request in sweep.into_iter().chain(uid.map(|uid| Request::Ensure(key.clone(), uid))) {
            if self.0.is_none() {
                cx.caught_up([Kind::SERVICE])?;
            }
            if !cx.call::<_, bool>(request)? {
                return Ok(Plan::none().retry());
            }
        }
        Ok(service
            .filter(|_| live.is_none())
            .map(|held| Write::remove_finalizer(held, FINALIZER))
            .into_iter()
            .collect())
    }
}
