//! `broker`: fetches each broker's catalog, and keeps its classes and plans.

use std::time::Duration;

use serde_json::Value;

use super::catalog::{Catalog, CatalogReply, CatalogRequest};
use super::convert::{ByEntryType, Conversion};
use super::scope::{EntryType, SCOPES, Scope, describe};
use super::status::{READY, SyncResult};
use super::sync::{self, Sync};
use super::views::{Broker, Entry, entries_of};
use super::{RESYNC, catalog_controller, credentials};
use crate::api::service_catalog::FINALIZER;
use crate::api::{Action, Outcome, Reason, Write};
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Setting, Spec, Unknown, View};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Map, Object, Resource, Time, Typed, parse_duration};
use crate::store::Change;

/// A relist is due strictly after its time.
const INSTANT: Duration = Duration::from_millis(1);

const FETCH_TIMEOUT_SETTING: &str = "osbApiRequestTimeout";

#[derive(Clone)]
pub(crate) struct BrokerController {
    /// For brokers without a `relistDuration`.
    relist_interval: Duration,
    /// How long a fetch may take before it counts as failed.
    fetch_timeout: Duration,
    async_bindings: bool,
    /// Whether a replay was given replies. Without them it can derive no class or plan.
    has_catalogs: bool,
    /// The version that its last write made.
    own_version: Option<Object>,
    /// For each broker, a refused write that its status does not report yet.
    refused: Map<Key, SyncResult>,
}

impl Default for BrokerController {
    fn default() -> Self {
        Self {
            relist_interval: Duration::from_secs(24 * 3600),
            fetch_timeout: Duration::from_secs(60),
            async_bindings: false,
            has_catalogs: false,
            own_version: None,
            refused: Map::default(),
        }
    }
}

impl Reconciler for BrokerController {
    fn spec(&self) -> Spec {
        let mut spec = catalog_controller(Self::NAME)
            .reads_any(SCOPES.map(|scope| scope.broker))
            .reads_optional(Kind::SECRET)
            .backoff(Duration::from_secs(1), Duration::from_secs(20 * 60));
        for scope in SCOPES {
            spec = spec.owns(Output::fields(scope.broker, &["/status"]));
            for kind in [scope.kind(EntryType::Class), scope.kind(EntryType::Plan)] {
                spec = if self.has_catalogs {
                    spec.owns(Output::derived(kind, is_managed))
                } else {
                    spec.reads_optional(kind)
                };
            }
        }
        spec
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting::duration("relistInterval", &mut self.relist_interval),
            Setting::duration(FETCH_TIMEOUT_SETTING, &mut self.fetch_timeout),
            Setting::new("asyncBindingOperations", &mut self.async_bindings),
        ]
    }

    fn observe(&mut self, change: &Change, _view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        let Some(scope) = Scope::of(key.kind()) else { return };
        if key.kind() != scope.broker {
            if let Ok(entry) = change.object().view::<Entry>() {
                queue.recheck(key.sibling(scope.broker, &entry.spec.broker));
            }
            return;
        }
        if change.after().is_none() {
            self.refused.swap_remove(key);
        }
        // Requeueing on its own status write would skip the back-off after a failure.
        if change.after().is_none_or(|broker| Some(broker) != self.own_version.as_ref() || is_finalized(broker, scope))
        {
            queue.add(key.clone());
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let broker = cx.get(Resource::<Broker>::new(key.kind()), key)?;
        let (Some(scope), Some(broker)) = (Scope::of(key.kind()), broker) else { return Ok(Plan::none()) };
        // An entry that a view lacks would outlive its catalog or its broker.
        cx.caught_up([scope.broker, scope.kind(EntryType::Class), scope.kind(EntryType::Plan)])?;
        let pass = Reconcile { controller: self, scope, broker, cx };
        match self.refused.get(key) {
            Some(result) if result.write(scope, broker, cx.now()).is_some() => Ok(pass.finish(Vec::new(), result)),
            _ if broker.meta().is_terminating() => pass.finalize(),
            _ => pass.relist(),
        }
    }

    fn written(&mut self, key: &Key, write: &Write, outcome: &Outcome, _now: Time) {
        match outcome {
            Ok(reply) if write.key() == key => {
                self.own_version = Some(reply.object.clone());
                self.refused.swap_remove(key);
            }
            // A conflict is no fault of the broker, and the retry resolves it.
            Err(refusal)
                if write.key() != key
                    && !matches!(refusal.reason, Reason::Conflict | Reason::NotFound | Reason::AlreadyExists) =>
            {
                self.refused.insert(key.clone(), result_of_refusal(key, write, &refusal.message));
            }
            _ => {}
        }
    }
}

impl BrokerController {
    pub const NAME: &str = "broker";

    pub fn with_catalogs() -> Self {
        Self { has_catalogs: true, ..Self::default() }
    }
}

/// One reconcile of one broker.
struct Reconcile<'a, 'cx> {
    controller: &'a BrokerController,
    scope: &'a Scope,
    broker: Typed<'a, Broker>,
    cx: &'a Context<'cx>,
}

impl Reconcile<'_, '_> {
    fn relist(&self) -> Result<Plan, Unknown> {
        let (broker, now) = (self.broker, self.cx.now());
        let due = self.fresh_until();
        if let Some(due) = due.filter(|due| now <= *due) {
            return Ok(Plan::none().again_at(due + INSTANT));
        }
        // The real controller notices only at a resync that the time has come, so it is not late before.
        let grace = due.map(|due| due + RESYNC).filter(|end| now < *end);
        if let Some(cause) = credentials::problem(broker, self.cx) {
            let result = SyncResult::NoCredentials(cause);
            return Ok(grace.map_or_else(|| self.finish(Vec::new(), &result), |end| Plan::none().again_at(end)));
        }
        match self.cx.call::<_, Option<CatalogReply>>(CatalogRequest(broker.key().clone())) {
            Ok(Some(reply)) => match reply.decode() {
                Ok(catalog) => self.sync(&catalog),
                Err(cause) => Ok(self.finish(Vec::new(), &SyncResult::FetchFailed(cause))),
            },
            Ok(None) => {
                let help = "give one with `--catalog BROKER=FILE`, or a scenario's `world: {broker: ...}`";
                Ok(Plan::none().report(format!("has no catalog to fetch; {help}")).again_at(now + RESYNC))
            }
            Err(_) => Ok(grace.map_or_else(|| self.await_outcome(), |end| Plan::none().again_at(end))),
        }
    }

    /// When the last catalog expires. `None` if the spec has changed or the last fetch failed.
    fn fresh_until(&self) -> Option<Time> {
        let status = &self.broker.status;
        if status.reconciled_generation != self.broker.meta().generation || !status.conditions.holds(READY) {
            return None;
        }
        self.next_relist(status.last_catalog_retrieval_time)
    }

    fn next_relist(&self, fetched: Option<Time>) -> Option<Time> {
        let spec = &self.broker.spec;
        if spec.relist_behavior == "Manual" {
            return Some(Time::MAX);
        }
        let own = spec.relist_duration.as_ref().and_then(|duration| parse_duration(duration).ok());
        // The status has whole seconds, so anything shorter would always have passed.
        Some(fetched?.whole_seconds() + own.unwrap_or(self.controller.relist_interval).max(Duration::from_secs(1)))
    }

    /// A shadow gets no reply. It knows only that a fetch has to show in the status, as a success or
    /// a failure. A repeated failure changes nothing there.
    fn await_outcome(&self) -> Plan {
        let has_failed = self.broker.status.conditions.get(READY).is_some_and(|ready| !ready.holds());
        let outcome = SyncResult::Synced.write(self.scope, self.broker, self.cx.now()).filter(|_| !has_failed);
        let timeout = self.controller.fetch_timeout;
        Plan::none().and(outcome).within(timeout).assuming(FETCH_TIMEOUT_SETTING, timeout)
    }

    fn sync(&self, catalog: &Catalog) -> Result<Plan, Unknown> {
        let Self { controller, scope, broker, cx } = *self;
        let own = |entry_type| entries_of(broker.key(), scope.kind(entry_type), cx);
        let existing = ByEntryType { classes: own(EntryType::Class)?, plans: own(EntryType::Plan)? };
        let conversion = Conversion { scope, broker, existing: &existing, async_bindings: controller.async_bindings };

        let mut sync = Sync { scope, broker, view: cx, writes: Vec::new() };
        let failure = match conversion.run(catalog) {
            Ok(listed) => match sync.entries(&listed.classes, &existing.classes)? {
                None => sync.entries(&listed.plans, &existing.plans)?,
                conflict => conflict,
            },
            Err(cause) => Some(format!(
                "Error converting catalog payload for broker {:?} to service-catalog API: {cause}",
                broker.name()
            )),
        };
        Ok(self.finish(sync.writes, &failure.map_or(SyncResult::Synced, SyncResult::SyncFailed)))
    }

    /// Entries go even if they are in use. It reads no Secret, which may have been deleted first.
    fn finalize(&self) -> Result<Plan, Unknown> {
        let broker = self.broker;
        if !broker.meta().has_finalizer(FINALIZER) {
            return Ok(Plan::none());
        }
        let mut deletes = Vec::new();
        for kind in [EntryType::Plan, EntryType::Class].map(|entry_type| self.scope.kind(entry_type)) {
            if self.cx.is_recorded(kind) {
                let entries = entries_of(broker.key(), kind, self.cx)?.into_iter();
                deletes.extend(
                    entries.filter(|entry| !entry.meta().is_terminating()).map(|entry| Write::delete(entry.object())),
                );
            }
        }
        let last = SyncResult::Deleted.write(self.scope, broker, self.cx.now());
        Ok(Plan::none().and(deletes).and([last.unwrap_or_else(|| Write::remove_finalizer(broker.object(), FINALIZER))]))
    }

    /// Adds the one write of the status, and requeues for the next relist or retry.
    fn finish(&self, writes: Vec<Write>, result: &SyncResult) -> Plan {
        let now = self.cx.now();
        let plan = Plan::none().and(writes).and(result.write(self.scope, self.broker, now));
        let plan = result.error_message().into_iter().fold(plan, Plan::report);
        match result {
            SyncResult::Synced => plan.again_at(self.next_relist(Some(now)).map(|due| due + INSTANT)),
            _ if result.is_retried(&self.broker, now) => plan.retry().again_at(now + RESYNC),
            _ => plan.again_at(now + RESYNC),
        }
    }
}

fn is_managed(entry: &Object) -> bool {
    Scope::of(entry.kind()).is_some_and(|scope| scope.manages(entry))
}

/// Whether nothing is left to do for the broker but to remove its finalizer.
fn is_finalized(broker: &Object, scope: &Scope) -> bool {
    let ready = broker.view::<Broker>().ok().and_then(|broker| broker.status.conditions.get(READY));
    ready.is_some_and(|ready| ready.reason == scope.deleted_reason)
}

/// What the refusal of a `write` to an entry means for its `broker`.
fn result_of_refusal(broker: &Key, write: &Write, cause: &str) -> SyncResult {
    let entry = write.key();
    let tree = match write.action() {
        Action::Create(body) => body.clone(),
        Action::Edit { base, .. } => base.tree(),
        _ => Value::Null,
    };
    let name = tree.text("/spec/externalName");
    match write.action() {
        Action::Delete(_) => SyncResult::DeleteFailed {
            reason: format!("ErrorDeleting{}", entry.kind()),
            message: format!("Error deleting {}: {cause}", describe(entry, name)),
        },
        _ => SyncResult::SyncFailed(sync::failure(broker, entry, name, cause)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::{DeleteOptions, Refusal};
    use crate::engine::{Engine, Registry};
    use crate::object::Cluster;

    /// The built-in server never refuses to delete an entry, so the refusal is made up.
    #[test]
    fn a_refused_deletion_makes_readiness_unknown_and_is_retried() {
        let broker = Key::new(Cluster::default(), Kind::SERVICE_BROKER, "default", "b");
        let delete = Write::delete_with(&broker.sibling(Kind::SERVICE_PLAN, "p1"), DeleteOptions::default());
        let mut controller = BrokerController::default();
        controller.written(&broker, &delete, &Err(Refusal::new(Reason::Forbidden, "denied")), Time::EPOCH);

        let registry = Registry::default().with(controller);
        let mut engine = Engine::simulate(&registry, &[Cluster::default()], Time::EPOCH, 0, ()).unwrap();
        engine.write(&Write::create(&broker, json!({"spec": {"url": "https://b.example.com"}}))).unwrap();
        engine.write(&Write::delete_with(&broker, DeleteOptions::default())).unwrap();
        engine.settle().unwrap();
        let ready = &engine.store().get(&broker).unwrap().tree()["status"]["conditions"][0];
        assert_eq!([&ready["status"], &ready["reason"]], ["Unknown", "ErrorDeletingServicePlan"]);

        engine.advance_to(Time::EPOCH + Duration::from_secs(1)).unwrap();
        assert_eq!(engine.store().get(&broker), None);
    }
}
