//! The objects whose troubles rest on others, and so may come or go while they themselves do not change.

use crate::kinds::{self, FRONTS};
use crate::object::views::{Endpoints, NetworkPolicy, SERVICE_NAME_LABEL, Service};
use crate::object::{Key, Kind, Object, Set};
use crate::store::{Change, Index, Query, Store};
use crate::trace::Scope;

const BY_BACKEND: Index = Index::new("kreplay/backend", |front| {
    kinds::of(front.kind()).references(front).iter().map(|backend| backend.target.path().into()).collect()
});

/// The objects to examine again after `change`.
pub(super) fn of_change<'a>(change: &Change, store: &'a Store) -> Vec<&'a Object> {
    let serves = |endpoints| Endpoints::first_ready(endpoints).is_ok_and(|first| first.is_some());
    let is_turn =
        if change.key().kind() == Kind::ENDPOINTS { change.alters(serves) } else { change.before().is_none() };
    match change.key().kind() {
        Kind::NETWORK_POLICY => change.versions().flat_map(|policy| of(policy, is_turn, store)).collect(),
        Kind::POD if is_relabelled_among_policies(change, store) => {
            let services = |pod| store.select(change.key().cluster(), Kind::SERVICE, Query::Selecting(pod));
            change.versions().flat_map(services).collect()
        }
        _ => of(change.object(), is_turn, store),
    }
}

/// Whether the pod may have come under other NetworkPolicies.
fn is_relabelled_among_policies(change: &Change, store: &Store) -> bool {
    let key = change.key();
    change.relabelled().is_some()
        && store.has_any(key.cluster(), Kind::NETWORK_POLICY, Query::InNamespace(key.namespace()))
}

/// The objects that rest on `object`. Some do so only at a turn: if it is new, or begins or ceases to serve.
pub(super) fn of<'a>(object: &Object, is_turn: bool, store: &'a Store) -> Vec<&'a Object> {
    let key = object.key();
    let select = |kind, query| store.select(key.cluster(), kind, query);
    let service = |service: &Key, with_fronts: bool| {
        let fronts = with_fronts.then(|| fronts_of(service, store)).into_iter().flatten();
        store.get(service).into_iter().chain(fronts).collect()
    };
    match key.kind() {
        Kind::SERVICE => fronts_of(key, store),
        Kind::ENDPOINTS => service(&key.namesake(Kind::SERVICE), is_turn),
        Kind::ENDPOINT_SLICE => {
            let owner = key.sibling(Kind::SERVICE, object.labels().get(SERVICE_NAME_LABEL).unwrap_or_default());
            let is_by_hand = store
                .get(&owner)
                .and_then(|it| it.typed::<Service>().ok())
                .is_some_and(|it| it.pod_selector().is_none());
            if is_by_hand { fronts_of(&owner, store) } else { Vec::new() }
        }
        Kind::NETWORK_POLICY => {
            let Ok(policy) = object.view::<NetworkPolicy>() else { return Vec::new() };
            let mut pods = select(Kind::POD, Query::Matching(key.namespace(), &policy.spec.pod_selector));
            pods.dedup_by_key(|pod| pod.labels());
            let mut seen = Set::default();
            let services = pods.into_iter().flat_map(|pod| select(Kind::SERVICE, Query::Selecting(pod)));
            services.filter(|service| seen.insert(service.key())).collect()
        }
        Kind::STORAGE_CLASS => select(Kind::PERSISTENT_VOLUME_CLAIM, Query::All),
        Kind::CRON_JOB => select(Kind::JOB, Query::OwnedBy(object)),
        Kind::JOB => object.meta().controller().and_then(|owner| store.get(&owner.key(key))).into_iter().collect(),
        Kind::DEPLOYMENT if is_turn => select(Kind::REPLICA_SET, Query::OwnedBy(object)),
        _ => Vec::new(),
    }
}

/// The objects to examine again now that what is missing from `scope` is known to be absent.
pub(super) fn of_listing<'a>(scope: &Scope, store: &'a Store) -> Vec<&'a Object> {
    let kinds: Vec<Kind> = match scope.kind {
        Some(Kind::STORAGE_CLASS) => vec![Kind::PERSISTENT_VOLUME_CLAIM],
        Some(Kind::POD | Kind::NETWORK_POLICY) => vec![Kind::SERVICE],
        Some(Kind::SERVICE | Kind::ENDPOINTS | Kind::ENDPOINT_SLICE) | None => {
            FRONTS.into_iter().chain([Kind::SERVICE]).collect()
        }
        Some(_) => Vec::new(),
    };
    let query = scope.namespace.as_deref().map_or(Query::All, Query::InNamespace);
    kinds.into_iter().flat_map(|kind| store.select(scope.cluster, kind, query)).collect()
}

/// The Services that select a pod or a workload's pods, and the Ingresses and routes that lead to those or to a Service.
pub(super) fn in_front_of(object: &Object, store: &Store) -> Vec<Key> {
    let key = object.key();
    let services = match key.kind() {
        Kind::SERVICE => vec![object],
        Kind::POD => store.select(key.cluster(), Kind::SERVICE, Query::Selecting(object)),
        _ => {
            let Some(labels) = kinds::pod_labels(object) else { return Vec::new() };
            let mut services = store.selecting(Kind::SERVICE, key, &labels);
            services.retain(|it| it.typed::<Service>().is_ok_and(|it| it.pod_selector().is_some()));
            services
        }
    };
    let fronts = services.iter().flat_map(|service| fronts_of(service.key(), store));
    services.iter().copied().chain(fronts).map(|it| it.key().clone()).filter(|it| it != key).collect()
}

fn fronts_of<'a>(service: &Key, store: &'a Store) -> Vec<&'a Object> {
    let name = service.path();
    FRONTS
        .into_iter()
        .flat_map(|kind| store.select(service.cluster(), kind, Query::Indexed(BY_BACKEND, &name)))
        .collect()
}
