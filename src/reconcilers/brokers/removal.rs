//! `service-class` and `service-plan`: delete what has left its catalog, once no instance uses it.

use serde_json::Value;
use smol_str::format_smolstr;

use super::scope::{EntryType, SCOPES, Scope};
use super::views::Entry;
use super::{RESYNC, catalog_controller};
use crate::api::Write;
use crate::engine::{Context, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object, Resource, Text};
use crate::store::{Change, Index, Query};

const BY_ENTRY: Index = Index::new("kreplay/catalog-entry", |instance| {
    [EntryType::Class, EntryType::Plan]
        .into_iter()
        .flat_map(|entry_type| entries_used(instance, entry_type))
        .map(|key| term(&key))
        .collect()
});

#[derive(Clone)]
pub(super) struct Remover(pub EntryType);

impl Reconciler for Remover {
    fn spec(&self) -> Spec {
        let name = match self.0 {
            EntryType::Class => "service-class",
            EntryType::Plan => "service-plan",
        };
        catalog_controller(name)
            .reads_any(SCOPES.map(|scope| scope.kind(self.0)))
            .reads(Kind::SERVICE_INSTANCE)
            .tends_derived()
    }

    /// The real controller does not watch instances. It finds at a resync that the last has gone,
    /// and so may still be waiting for one when an entry is first seen.
    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        match (change.before(), change.after()) {
            (before, after) if key.kind() == Kind::SERVICE_INSTANCE => {
                let [before, after] =
                    [before, after].map(|side| side.map_or(Vec::new(), |it| entries_used(it, self.0)));
                let released = before.into_iter().filter(|entry| !after.contains(entry));
                for entry in released.filter(|entry| view.peek(entry).is_some_and(is_removed)) {
                    queue.add_after(entry, RESYNC);
                }
                after.into_iter().for_each(|entry| queue.recheck(entry));
            }
            (None, Some(entry)) if is_removed(entry) => queue.add_after(key.clone(), RESYNC),
            _ if change.versions().any(is_removed) => queue.add(key.clone()),
            _ => {}
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // The entry may be back in its catalog, and an instance that the view lacks would lose its plan.
        cx.caught_up([key.kind(), Kind::SERVICE_INSTANCE])?;
        let entry = cx.get(Resource::<Entry>::new(key.kind()), key)?;
        let Some(entry) = entry.filter(|entry| entry.status.removed_from_broker_catalog) else {
            return Ok(Plan::none());
        };
        let is_used = match key.namespace() {
            "" => !cx.objects(Kind::SERVICE_INSTANCE, Query::Indexed(BY_ENTRY, &term(key)))?.is_empty(),
            namespace => {
                let nearby = cx.objects(Kind::SERVICE_INSTANCE, Query::InNamespace(namespace))?;
                nearby.into_iter().any(|instance| entries_used(instance, self.0).contains(key))
            }
        };
        Ok((!is_used).then(|| Write::delete(entry.object())).into_iter().collect())
    }
}

fn is_removed(entry: &Object) -> bool {
    entry.view::<Entry>().is_ok_and(|entry| entry.status.removed_from_broker_catalog)
}

/// The entries of this type that `instance` refers to, in either scope.
fn entries_used(instance: &Object, entry_type: EntryType) -> Vec<Key> {
    let Ok(tree) = instance.view::<Value>() else { return Vec::new() };
    let used = |scope: &Scope| {
        let name = tree.at("/spec")[scope.reference(entry_type)]["name"].as_str()?;
        Some(instance.key().sibling(scope.kind(entry_type), name))
    };
    SCOPES.into_iter().filter_map(used).collect()
}

fn term(entry: &Key) -> Text {
    format_smolstr!("{entry}")
}
