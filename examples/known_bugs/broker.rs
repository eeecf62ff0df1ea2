//! The classes of a service broker, marked while its catalog lacks them.

use std::time::Duration;

use kreplay::{Context, Key, Kind, Outside, Plan, Reconciler, Registry, Spec, Time, Unknown, Write};
use serde_json::json;

const CLASSES: [&str; 2] = ["postgres", "redis"];
const RELIST: Duration = Duration::from_secs(15 * 60);

#[derive(Clone)]
struct Server;

struct GetCatalog;

type Catalog = Option<Vec<&'static str>>;

impl Outside for Server {
    type Request = GetCatalog;
    type Reply = Catalog;

    fn call(&mut self, _request: GetCatalog, _now: Time) -> Catalog {
        Some(CLASSES.into())
    }

    fn failure(&self) -> Option<Catalog> {
        Some(None)
    }

    fn incomplete(&self, reply: &Catalog, part: u64) -> Option<Catalog> {
        let mut classes = reply.clone()?;
        classes.remove(part as usize % classes.len());
        Some(Some(classes))
    }
}

#[derive(Clone)]
struct Controller {
    /// It sets the mark, and never clears it.
    is_flawed: bool,
}

pub fn stays_removed(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Controller { is_flawed }).with_outside(Server)
}

impl Reconciler for Controller {
    fn spec(&self) -> Spec {
        Spec::new("broker").reads(Kind::CLUSTER_SERVICE_BROKER).reads(Kind::CLUSTER_SERVICE_CLASS)
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(listed) = cx.call::<_, Catalog>(GetCatalog)? else { return Ok(Plan::none().retry()) };
        let mut writes = Vec::new();
        for name in CLASSES {
            let (class, is_removed) = (key.sibling(Kind::CLUSTER_SERVICE_CLASS, name), !listed.contains(&name));
            let spec = json!({"clusterServiceBrokerName": key.name(), "externalName": name, "externalID": name, "description": name});
            writes.extend(match cx.object(&class)? {
                None => (!is_removed).then(|| Write::create(&class, json!({"spec": spec}))),
                Some(_) if self.is_flawed && !is_removed => None,
                Some(class) => Some(Write::status(class, json!({"removedFromBrokerCatalog": is_removed}))),
            });
        }
        Ok(Plan::none().and(writes).again_at(cx.now() + RELIST))
    }
}
