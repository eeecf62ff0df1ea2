//! One EndpointSlice with the ready pods of each Service.

use std::collections::BTreeSet;

use kreplay::{Change, Context, Key, Kind, Plan, Query, Queue, Reconciler, Registry, Spec, Unknown, View, Write};
use serde_json::{Value, json};

use super::endpoints::{backends, ready_ip, services_of};

const SERVICE_LABEL: &str = "kubernetes.io/service-name";

#[derive(Clone)]
struct Controller {
    /// It takes a slice for its own by the label alone, and ignores the deletion of one that it does not track.
    is_flawed: bool,
    /// The slices that have changed since their Service was created.
    tracked: BTreeSet<Key>,
}

pub fn of_a_namesake(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Controller { is_flawed, tracked: BTreeSet::new() })
}

impl Reconciler for Controller {
    fn spec(&self) -> Spec {
        Spec::new("endpoint-slices").reads(Kind::SERVICE).reads(Kind::POD).reads(Kind::ENDPOINT_SLICE)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        match key.kind() {
            Kind::POD => queue.extend(services_of(change, view)),
            Kind::SERVICE if change.after().is_none() => self.tracked.clear(),
            Kind::SERVICE => queue.add(key.clone()),
            _ if self.is_flawed && change.after().is_none() && !self.tracked.contains(key) => {}
            _ => {
                self.tracked.insert(key.clone());
                queue.extend(change.object().labels().get(SERVICE_LABEL).map(|name| key.sibling(Kind::SERVICE, name)));
            }
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        cx.caught_up([Kind::SERVICE, Kind::POD, Kind::ENDPOINT_SLICE])?;
        let Some(service) = cx.object(key)? else { return Ok(Plan::none()) };
        let own = if self.is_flawed {
            Query::Labelled(key.namespace(), SERVICE_LABEL, key.name())
        } else {
            Query::OwnedBy(service)
        };
        let ips = cx.objects(Kind::POD, backends(key))?.into_iter().filter_map(ready_ip);
        let endpoints: Value = ips.map(|ip| json!({"addresses": [ip], "conditions": {"ready": true}})).collect();
        Ok(match cx.objects(Kind::ENDPOINT_SLICE, own)?.first() {
            Some(slice) if slice.tree()["endpoints"].as_array().map_or(json!([]), |own| json!(own)) == endpoints => {
                Plan::none()
            }
            Some(slice) => Write::edit(slice, [("/endpoints", endpoints)]).into(),
            None => {
                let metadata =
                    json!({"labels": {SERVICE_LABEL: key.name()}, "ownerReferences": [service.controller_ref()]});
                let slice = json!({"metadata": metadata, "addressType": "IPv4", "endpoints": endpoints});
                Write::generate(&key.sibling(Kind::ENDPOINT_SLICE, &format!("{}-", key.name())), slice).into()
            }
        })
    }
}
