//! The copies of each cluster's EndpointSlices.

use serde_json::{Value, json};

use super::settings::{COPY_LABEL, is_mirrored, name_of};
use super::store::global_name;
use super::{Author, Mirror, create};
use crate::api::Write;
use crate::engine::{Plan, Unknown, View};
use crate::object::tree::Tree;
use crate::object::views::SERVICE_NAME_LABEL;
use crate::object::{Key, Kind, Object};
use crate::reconcilers::marks::SLICE_MANAGER_LABEL;
use crate::store::{Index, Query};

/// Names the cluster that a copy comes from.
pub(super) const CLUSTER_LABEL: &str = "mirror-endpointslice-sync-name";

/// A zone that no node is in, so that hints keep traffic in the local cluster.
const REMOTE_ZONE: &str = "remote";

const BY_COPY: Index = Index::new("kreplay/slice-copy", |slice| vec![format!("gl-{}", slice.name()).into()]);

impl Mirror {
    /// Notes a change to the slice at `key`. Returns whether it is still a source.
    pub(super) fn observe_slice(&mut self, key: &Key, source: Option<&Object>, copy: &Key) -> bool {
        match source {
            Some(_) => self.copied_from.insert(copy.clone(), key.clone()),
            None => self.copied_from.swap_remove(copy),
        };
        source.is_some()
    }

    /// The keys of the copies that belong to the global Service at `key`.
    pub(super) fn copies_under(&self, key: &Key, view: &View<'_>) -> Vec<Key> {
        let Some(entry) = self.store.named(key.name()) else { return Vec::new() };
        let query = Query::Labelled(&entry.namespace, SERVICE_NAME_LABEL, &entry.name);
        let slices = view.clusters().flat_map(|view| view.seen(Kind::ENDPOINT_SLICE, query));
        slices
            .filter(|slice| self.settings.is_source(slice))
            .map(|slice| self.settings.target_of(slice.key(), view))
            .collect()
    }

    pub(super) fn plan_copy(&self, key: &Key, existing: Option<&Object>, view: &View<'_>) -> Result<Plan, Unknown> {
        let source = self.copied_from.get(key).map(|source| view.object(source)).transpose()?.flatten();
        let Some(source) = source else {
            let Some(copy) = existing else { return Ok(Plan::none()) };
            let is_stale = self.orphaned.contains(key) || lacks_source(copy, self, view)?;
            return Ok(if is_stale { self.delete_if_owned(copy) } else { Plan::none() });
        };
        let Some(fields) = self.copy_of(source, key) else {
            return Ok(Plan::none()
                .report(format!("{} is not copied, as it lacks the label {SERVICE_NAME_LABEL}", source.key())));
        };
        let Some(existing) = existing else { return Ok(create(key, Value::from_fields(fields), view)) };

        let tree = existing.tree();
        let shows = |fields: &Fields| fields.iter().all(|(path, value)| tree.at(path) == value);
        // Of equally named slices, another mirror may have seen any one last.
        let shows_namesake = || {
            let namesakes =
                view.clusters().flat_map(|view| view.seen(Kind::ENDPOINT_SLICE, Query::Indexed(BY_COPY, key.name())));
            namesakes
                .filter(|slice| self.settings.is_source(slice))
                .filter_map(|slice| self.copy_of(slice, key))
                .any(|copy| shows(&copy))
        };
        let is_current = shows(&fields) || (self.author == Author::Another && shows_namesake());
        Ok((!is_current).then(|| Write::edit(existing, fields)).into_iter().collect())
    }

    /// `None` if the source names no Service.
    fn copy_of(&self, source: &Object, copy: &Key) -> Option<Fields> {
        let labels = json!({
            SERVICE_NAME_LABEL: global_name(source.labels().get(SERVICE_NAME_LABEL)?, source.key().namespace()),
            SLICE_MANAGER_LABEL: "semaphore-service-mirror",
            COPY_LABEL.0: COPY_LABEL.1,
            CLUSTER_LABEL: name_of(source.key().cluster()),
        });
        let mut tree = source.tree();
        let local_hints: Vec<Value> = self.settings.zones.iter().map(|zone| json!({"name": zone})).collect();
        for endpoint in tree.items_mut("/endpoints") {
            if source.key().cluster() == copy.cluster() {
                endpoint.set("/hints", json!({"forZones": local_hints}));
            } else {
                endpoint.set("/zone", REMOTE_ZONE);
                endpoint.set("/hints", json!({"forZones": [{"name": REMOTE_ZONE}]}));
            }
        }
        let [address_type, ports, endpoints] =
            ["/addressType", "/ports", "/endpoints"].map(|path| (path, tree.remove(path)));
        Some([("/metadata/labels", labels), ("/metadata/annotations", Value::Null), address_type, ports, endpoints])
    }
}

type Fields = [(&'static str, Value); 5];

/// Whether the cluster that `copy` names is known to have no source for it.
fn lacks_source(copy: &Object, mirror: &Mirror, view: &View<'_>) -> Result<bool, Unknown> {
    let origin = view.clusters().find(|view| copy.labels().get(CLUSTER_LABEL) == Some(name_of(view.cluster())));
    let Some(origin) = origin.filter(|_| is_mirrored(copy)) else { return Ok(false) };
    let namesakes = origin.objects(Kind::ENDPOINT_SLICE, Query::Indexed(BY_COPY, copy.name()))?;
    Ok(!namesakes.into_iter().any(|slice| mirror.settings.is_source(slice)))
}
