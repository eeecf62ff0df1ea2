//! The global Service.

use serde_json::{Value, json};

use super::settings::name_of;
use super::store::{CLUSTERS_ANNOTATION, GlobalService, HINTS_ANNOTATION, mismatch, split_global_name};
use super::{Author, Mirror, create};
use crate::api::Write;
use crate::engine::{Plan, Unknown, View};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object, Text};

impl Mirror {
    /// Brings the store up to date with the Service at `key`. Returns whether its entry has any cluster.
    pub(super) fn observe_service(&mut self, key: &Key, source: Option<&Object>, view: &View<'_>) -> bool {
        let offers = match source {
            Some(source) => vec![source],
            None if self.store.delete(key.name(), key.namespace(), name_of(key.cluster())).is_some() => return true,
            // The real mirror keeps retrying a refused Service, which gets in once the entry has gone.
            None => self.namesakes(key.name(), key.namespace(), view),
        };
        for offer in &offers {
            // `plan_service` reports a refusal, for as long as it lasts.
            let _ =
                self.store.add_or_update(offer, name_of(offer.key().cluster()), self.settings.asks_for_hints(offer));
        }
        !offers.is_empty()
    }

    pub(super) fn plan_service(&self, key: &Key, existing: Option<&Object>, view: &View<'_>) -> Result<Plan, Unknown> {
        if let Some(existing) = existing.filter(|_| self.author == Author::Another) {
            require_sources(existing, view)?;
        }
        let Some(entry) = self.store.named(key.name()) else {
            return Ok(existing.map_or(Plan::none(), |existing| self.delete_if_owned(existing)));
        };
        let offers = self.offers(entry, view);
        let wanted = match existing {
            Some(existing) if self.author == Author::Another => nearest(entry, &offers, &read(existing)),
            _ => entry.clone(),
        };

        let plan = match existing {
            None => create(key, body(&wanted), view),
            // The cluster IP cannot be changed.
            Some(existing) if read(existing).headless != wanted.headless => {
                Plan::from(Write::delete(existing)).and([Write::create(key, body(&wanted))])
            }
            Some(existing) => update(existing, &wanted).into_iter().collect(),
        };
        let refused = offers.iter().filter(|offer| offer.headless != wanted.headless);
        Ok(refused.fold(plan, |plan, offer| plan.report(mismatch(offer, &offer.clusters[0]))))
    }

    fn namesakes<'a>(&self, name: &str, namespace: &str, view: &View<'a>) -> Vec<&'a Object> {
        let services =
            view.clusters().filter_map(|view| view.peek(&Key::new(view.cluster(), Kind::SERVICE, namespace, name)));
        services.filter(|service| self.settings.is_source(service)).collect()
    }

    /// The entry that each cluster's Service would make on its own.
    fn offers(&self, entry: &GlobalService, view: &View<'_>) -> Vec<GlobalService> {
        let offer = |service: &Object| GlobalService {
            clusters: vec![name_of(service.key().cluster()).into()],
            ..GlobalService::of(service, self.settings.asks_for_hints(service))
        };
        self.namesakes(&entry.name, &entry.namespace, view).into_iter().map(offer).collect()
    }
}

/// Fails unless each cluster that `global` lists is known to have its source or to lack it.
fn require_sources(global: &Object, view: &View<'_>) -> Result<(), Unknown> {
    let Some((namespace, name)) = split_global_name(global.name()) else { return Ok(()) };
    let mut listed = view.clusters().filter(|view| clusters_of(global).any(|name| name == name_of(view.cluster())));
    listed.try_for_each(|view| view.object(&Key::new(view.cluster(), Kind::SERVICE, namespace, name)).map(drop))
}

/// The entry depends on the order in which the `offers` arrived. This picks the order whose entry is most like `found`.
fn nearest(entry: &GlobalService, offers: &[GlobalService], found: &GlobalService) -> GlobalService {
    let members: Vec<&GlobalService> = offers.iter().filter(|offer| offer.headless == found.headless).collect();
    let Some(&any) = members.last() else { return entry.clone() };
    let own = if entry.headless == found.headless { entry } else { any };
    let latest = members.iter().find(|offer| (&offer.ports, offer.hints) == (&found.ports, found.hints));

    let mut clusters: Vec<Text> = members.iter().flat_map(|offer| offer.clusters.clone()).collect();
    clusters.sort_by_key(|cluster| found.clusters.iter().position(|listed| listed == cluster).unwrap_or(usize::MAX));
    GlobalService { clusters, ..latest.map_or(own, |latest| latest).clone() }
}

/// The entry that a global Service shows.
fn read(service: &Object) -> GlobalService {
    let hints = service.annotations().is_ok_and(|annotations| annotations.get(HINTS_ANNOTATION).is_some());
    GlobalService { clusters: clusters_of(service).map(Text::from).collect(), ..GlobalService::of(service, hints) }
}

pub(super) fn clusters_of(service: &Object) -> impl Iterator<Item = &str> {
    let list = service.annotations().ok().and_then(|annotations| annotations.get(CLUSTERS_ANNOTATION));
    list.into_iter().flat_map(|list| list.split(',')).filter(|name| !name.is_empty())
}

/// What both a create and an update set.
fn fields(entry: &GlobalService) -> [(&'static str, Value); 3] {
    let ports = (!entry.ports.is_empty()).then_some(&entry.ports);
    [
        ("/metadata/annotations", json!(entry.annotations())),
        ("/spec/ports", json!(ports)),
        ("/spec/selector", Value::Null),
    ]
}

fn body(entry: &GlobalService) -> Value {
    let mut body = Value::from_fields(fields(entry));
    body.set("/metadata/labels", json!(entry.labels()));
    body.set("/spec/clusterIP", entry.headless.then_some("None"));
    body
}

fn update(existing: &Object, entry: &GlobalService) -> Option<Write> {
    let (tree, fields) = (existing.tree(), fields(entry));
    fields.iter().any(|(path, value)| tree.at(path) != value).then(|| Write::edit(existing, fields))
}
