//! What is worth knowing beside the chain.

use std::sync::Arc;

use super::Link;
use super::chain::Inquiry;
use super::near_misses::near_misses;
use crate::analysis::narrate::Warning;
use crate::analysis::past::Edit;
use crate::analysis::some_of;
use crate::engine::Want;
use crate::object::views::{Endpoint, EndpointSlice, Endpoints, SERVICE_NAME_LABEL, Service};
use crate::object::{Key, Kind, Map, Object, Set, Span, Text};
use crate::store::Query;

/// The most warnings, and the most nearby changes.
const MAX_NOTES: usize = 5;

impl Inquiry<'_> {
    pub(super) fn notes(&self, chain: &[Link], wants: &[Want]) -> Vec<String> {
        let (store, now) = (self.search.store, self.search.now);
        let is_in_chain = |key: &Key| chain.iter().any(|link| link.object == *key);
        let is_near = |key: &Key| {
            is_in_chain(key)
                || store
                    .get(key)
                    .and_then(|it| it.meta().controller())
                    .is_some_and(|owner| is_in_chain(&owner.key(key)))
        };
        let mut notes = self.service().map(|service| self.about_service(&service)).unwrap_or_default();

        let owed =
            wants.iter().filter(|want| is_near(&want.key) || want.writes.iter().any(|write| is_in_chain(write.key())));
        notes.extend(owed.map(|Want { reconciler, writes, since, .. }| match now.since(*since) {
            waited if waited.as_secs() == 0 => format!("the {reconciler} controller is about to {}", writes[0]),
            waited => {
                format!("for {} the {reconciler} controller has been due to {}, and has not", Span(waited), writes[0])
            }
        }));

        let warnings = store.objects().filter_map(Warning::of).filter(|(_, about)| is_near(about));
        let latest: Map<_, _> = warnings.map(|(warning, about)| ((about, &warning.reason), &warning.message)).collect();
        let warning =
            |((about, reason), message): (&(Key, _), _)| format!("{about} got the warning {reason}: {message}");
        notes.extend(latest.iter().take(MAX_NOTES).map(warning));

        if chain.iter().all(|link| link.role != Some("cause")) {
            let edits = self
                .search
                .past
                .edits(self.key)
                .iter()
                .filter(|edit| chain.iter().all(|link| link.time != Some(edit.time)));
            let recent: Vec<_> = edits.filter(|edit| !edit.is_by_machinery()).rev().take(MAX_NOTES).collect();
            let nearby = |edit: &&Arc<Edit>| {
                format!("nearby, and not known to be a cause: at {} it {}", self.clock.show(edit.time), edit.phrase())
            };
            notes.extend(recent.iter().rev().map(nearby));
        }
        notes
    }

    /// The pods that a Service nearly selects, and the addresses that it lists in vain.
    fn about_service(&self, key: &Key) -> Vec<String> {
        let store = self.search.store;
        let selector = store.get(key).and_then(|it| it.typed::<Service>().ok()).and_then(|it| it.pod_selector());
        let is_idle = |selector: &&_| {
            store.select(key.cluster(), Kind::POD, Query::Matching(key.namespace(), selector)).is_empty()
        };
        let mut notes = selector.filter(is_idle).map(|selector| near_misses(key, selector, store)).unwrap_or_default();

        let endpoints = store.get(&key.namesake(Kind::ENDPOINTS)).and_then(|it| it.view::<Endpoints>().ok());
        let addresses = || endpoints.into_iter().flat_map(|it| &it.subsets).flat_map(|subset| &subset.addresses);
        let pods = addresses().filter_map(|it| Some(key.sibling(Kind::POD, &it.target_ref.as_ref()?.name)));
        let gone = pods.filter(|pod| store.knows(pod) && store.get(pod).is_none());
        notes.extend(gone.take(MAX_NOTES).map(|pod| format!("the Endpoints still list {pod}, which is gone")));

        let slices = store.select(
            key.cluster(),
            Kind::ENDPOINT_SLICE,
            Query::Labelled(key.namespace(), SERVICE_NAME_LABEL, key.name()),
        );
        let ready = |slice: &'_ Object| -> Vec<Text> {
            let endpoints = slice.view::<EndpointSlice>().into_iter().flat_map(|it| &it.endpoints);
            endpoints
                .filter(|it: &&Endpoint| it.conditions.ready != Some(false))
                .flat_map(|it| it.addresses.clone())
                .collect()
        };
        let managers: Set<_> =
            slices.iter().map(|it| it.labels().get("endpointslice.kubernetes.io/managed-by")).collect();
        // Proxies use all the slices of a Service, whoever keeps them.
        for slice in slices.iter().filter(|_| managers.len() > 1).take(MAX_NOTES) {
            let manager = slice.labels().get("endpointslice.kubernetes.io/managed-by").unwrap_or("nobody");
            let is_dead = |address: &&Text| selector.is_some() && addresses().all(|it| it.ip != **address);
            let listed = ready(slice);
            let dead = match some_of(listed.iter().filter(is_dead), 3) {
                dead if dead.is_empty() => dead,
                dead => format!("; no ready pod of the Service has {dead}, so requests to it are lost"),
            };
            notes.push(format!("{}, kept by {manager}, lists {}{dead}", slice.key(), some_of(&listed, 3)));
        }
        notes
    }
}
