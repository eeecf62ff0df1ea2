//! `quota`: counts what a namespace uses of each ResourceQuota.
//!
//! Admission adds to the usage as it lets objects in. This gives back what is freed, by counting everything again.

use std::time::Duration;

use serde_json::{Value, json};

use super::FAMILY;
use crate::api::Write;
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Setting, Spec, Unknown, View};
use crate::kinds::resource_quota::{Measured, share, written_off_at};
use crate::object::amount::Amount;
use crate::object::schema::Definition;
use crate::object::tree::Tree;
use crate::object::views::{Amounts, ResourceQuota};
use crate::object::{Key, Kind, Map, Object, Resource, Text, Time, Typed};
use crate::store::{Change, Query};

const QUOTAS: Resource<ResourceQuota> = Resource::new(Kind::RESOURCE_QUOTA);

/// A count may miss an object that admission let in this long before it, or undo the charge for it.
const RACE: Duration = Duration::from_secs(5);

const SYNC_PERIOD_SETTING: &str = "resourceQuotaSyncPeriod";

#[derive(Clone)]
pub(super) struct QuotaController {
    /// How often the real controller counts again without a reason.
    sync_period: Duration,
    activity: Map<Key, Activity>,
}

#[derive(Clone, Copy, Default)]
struct Activity {
    /// The last change to a quota's usage that the real controller may miss until its next resync.
    missable: Time,
    /// The last change that made it count.
    woken: Time,
}

impl Default for QuotaController {
    fn default() -> Self {
        Self { sync_period: Duration::from_secs(300), activity: Map::default() }
    }
}

impl Reconciler for QuotaController {
    fn spec(&self) -> Spec {
        Spec::new("quota")
            .family(FAMILY)
            .keeps_pods_apart()
            .reads(QUOTAS)
            .reads_everything()
            .owns(Output::fields(QUOTAS, &["/status"]))
            .except(is_charge)
            .marked_by(is_mark)
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting::duration(SYNC_PERIOD_SETTING, &mut self.sync_period)]
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        match key.kind() {
            Kind::RESOURCE_QUOTA if change.after().is_none() => drop(self.activity.swap_remove(key)),
            Kind::RESOURCE_QUOTA => self.observe_quota(change, view.now(), queue),
            // The real controller finds a new kind when it next polls discovery.
            Kind::CUSTOM_RESOURCE_DEFINITION => {
                view.seen(QUOTAS, Query::All).into_iter().for_each(|quota| queue.add_if_driving(quota.key().clone()));
            }
            _ => {}
        }
        for quota in view.seen(QUOTAS, Query::InNamespace(key.namespace())) {
            quota.typed().into_iter().for_each(|quota| self.observe_usage(quota, change, view, queue));
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // A count that lags would undo what admission has charged.
        cx.caught_up(cx.fresh().kinds())?;
        let Some(quota) = cx.get(QUOTAS, key)? else { return Ok(Plan::none()) };
        let (hard, status) = (&quota.spec.hard, &quota.status);
        let usage = |resource: &Text| {
            let used = usage(quota, resource, cx).or_else(|| status.used.get(resource).copied())?;
            Some((resource.clone(), used))
        };
        let used: Amounts = hard.keys().filter_map(usage).collect();
        let pods = cx.seen(Kind::POD, Query::InNamespace(key.namespace()));
        let (past, coming): (Vec<Time>, _) = pods.into_iter().filter_map(written_off_at).partition(|it| *it < cx.now());
        let plan = Plan::none().again_at(coming.into_iter().min().map(|time| time + Duration::from_secs(1)));
        if (hard, &used) == (&status.hard, &status.used) {
            return Ok(plan);
        }

        let plan = plan.and([Write::status(quota.object(), json!({"hard": written(hard), "used": written(&used)}))]);
        // Nothing wakes the real controller after a lost race, a create that failed once it was charged, or a write-off.
        let Activity { missable, woken } = self.activity.get(key).copied().unwrap_or_default();
        let missed = past.into_iter().chain([missable]).filter(|time| *time + RACE >= woken).max();
        Ok(match missed.filter(|_| *hard == status.hard).map(|time| time + self.sync_period) {
            Some(resync) if cx.now() < resync => plan.within(Duration::MAX).again_at(resync),
            Some(_) => plan.assuming(SYNC_PERIOD_SETTING, self.sync_period),
            None => plan,
        })
    }
}

impl QuotaController {
    fn observe_quota(&mut self, change: &Change, now: Time, queue: &mut Queue<'_>) {
        let (key, is_new) = (change.key(), change.before().is_none());
        let activity = self.activity.entry(key.clone()).or_default();
        // What came before a trace's first version is not known, and admission is late to learn of a new limit.
        if (is_new && is_mark(change.object())) || change.alters_any(&["/status/hard"]) || is_charge(change) {
            activity.missable = now;
        }
        if is_new || change.alters_any(&["/spec"]) {
            activity.woken = now;
            queue.add(key.clone());
        } else {
            queue.recheck(key.clone());
            // One resync after each change does what one in every period would.
            queue.add_after(key.clone(), self.sync_period);
        }
    }

    fn observe_usage(
        &mut self,
        quota: Typed<'_, ResourceQuota>,
        change: &Change,
        view: &View<'_>,
        queue: &mut Queue<'_>,
    ) {
        let (key, kind, now) = (quota.key(), change.key().kind(), view.now());
        let differs = |resource: &Text| {
            let taken = |side: Option<&Object>| Some(share(side.filter(|it| quota.selects(it))?, resource, now));
            kind_of(resource, view) == Some(kind) && taken(change.before()) != taken(change.after())
        };
        if kind == Kind::POD && change.after().and_then(written_off_at).is_some() && change.alters(written_off_at) {
            // This sets the timer for a pod that never stops.
            queue.add_if_driving(key.clone());
        }
        if !quota.spec.hard.keys().any(differs) {
            return;
        }
        let activity = self.activity.entry(key.clone()).or_default();
        if wakes_real_controller(change, now) {
            activity.woken = now;
            queue.add(key.clone());
        } else {
            queue.recheck(key.clone());
            // Admission has charged for a new object, but gives nothing back for one that shrinks.
            if change.before().is_some() {
                activity.missable = now;
                queue.add_if_driving(key.clone());
            }
        }
    }
}

/// Of the changes to what is counted, it reacts to a deletion, a pod's end, and a Service's new type.
fn wakes_real_controller(change: &Change, now: Time) -> bool {
    match (change.key().kind(), change.before(), change.after()) {
        (_, _, None) => true,
        (Kind::POD, Some(_), Some(pod)) => share(pod, "pods", now) == Amount::default(),
        (Kind::SERVICE, ..) => change.alters_any(&["/spec/type"]),
        _ => false,
    }
}

/// `None` if nothing counts the resource, or the trace does not show all objects of its kind.
fn usage(quota: Typed<'_, ResourceQuota>, resource: &str, view: &View<'_>) -> Option<Amount> {
    let objects = view.objects(kind_of(resource, view)?, Query::InNamespace(quota.key().namespace())).ok()?;
    let shares = objects.into_iter().filter(|object| quota.selects(object)).map(|it| share(it, resource, view.now()));
    Some(shares.fold(Amount::default(), |sum, share| sum + share))
}

fn kind_of(resource: &str, view: &View<'_>) -> Option<Kind> {
    match Measured::by(resource)? {
        Measured::BuiltIn(kind) => Some(kind),
        Measured::Defined(name) => {
            let definition = view.peek(&Key::new(view.cluster(), Kind::CUSTOM_RESOURCE_DEFINITION, "", name))?;
            Some(definition.view::<Definition>().ok()?.kind)
        }
    }
}

fn written(amounts: &Amounts) -> Value {
    amounts.iter().map(|(resource, amount)| (resource.as_str(), amount.to_string())).collect()
}

fn is_mark(object: &Object) -> bool {
    object.kind() == Kind::RESOURCE_QUOTA && object.view::<ResourceQuota>().is_ok_and(|it| !it.status.hard.is_empty())
}

/// Whether admission made the change: it only raises the usage, and `managedFields` do not give it to the controller.
fn is_charge(change: &Change) -> bool {
    let status = |side: Option<&'_ Object>| Some(side?.view::<ResourceQuota>().ok()?.status.clone());
    let (Some(before), Some(after)) = (status(change.before()), status(change.after())) else { return false };
    let is_raised = |resource: &&Text| before.used.get(*resource) < after.used.get(*resource);
    let Some(raised) = after.used.keys().find(is_raised) else { return false };
    let only_raises = before.used.iter().all(|(resource, was)| after.used.get(resource) >= Some(was));
    let managers = change.object().value_at("/metadata/managedFields").unwrap_or_default();
    let is_counted = managers.items("").iter().any(|entry| {
        entry["manager"] == "kube-controller-manager"
            && !entry["fieldsV1"]["f:status"]["f:used"][format!("f:{raised}")].is_null()
    });
    only_raises && before.hard == after.hard && !is_counted
}
