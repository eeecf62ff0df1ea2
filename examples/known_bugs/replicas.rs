//! The pods of a ReplicaSet, which only grows.

use std::collections::BTreeMap;
use std::time::Duration;

use kreplay::{
    Change, Context, Key, Kind, Outcome, Plan, Query, Queue, Reconciler, Registry, Spec, Time, Unknown, View, Write,
};
use serde_json::json;

const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone, Default)]
struct Controller {
    /// A set that is created again at once inherits what its namesake waited for.
    is_flawed: bool,
    /// By set, how many of the pods that it has created are yet to be seen, and until when it waits for them.
    expected: BTreeMap<Key, (u64, Time)>,
    deleted_at: BTreeMap<Key, Time>,
}

pub fn inherited_expectations(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Controller { is_flawed, ..Controller::default() })
}

impl Reconciler for Controller {
    fn spec(&self) -> Spec {
        Spec::new("replica-set").reads(Kind::REPLICA_SET).reads(Kind::POD)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        if key.kind() == Kind::REPLICA_SET {
            // The original forgets only in a reconcile that finds the set missing, which takes a moment.
            let was_missing = self.deleted_at.remove(key).is_some_and(|time| !self.is_flawed || time < view.now());
            self.expected.retain(|set, _| set != key || !was_missing);
            self.deleted_at.extend(change.after().is_none().then(|| (key.clone(), view.now())));
            return queue.add(key.clone());
        }
        let owner = change.object().meta().controller();
        let Some(set) = owner.and_then(|owner| view.peek(&owner.key(key)).filter(|set| owner.refers_to(set))) else {
            return;
        };
        if let Some((count, _)) = self.expected.get_mut(set.key()).filter(|_| change.before().is_none()) {
            *count = count.saturating_sub(1);
        }
        queue.add(set.key().clone());
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        cx.caught_up([Kind::REPLICA_SET])?;
        let Some(set) = cx.object(key)? else { return Ok(Plan::none()) };
        if let Some((_, until)) = self.expected.get(key).filter(|(count, until)| *count > 0 && cx.now() < *until) {
            return Ok(Plan::none().again_at(*until));
        }
        let (spec, pods) = (&set.tree()["spec"], cx.fresh().objects(Kind::POD, Query::OwnedBy(set))?);
        let mut pod = spec["template"].clone();
        pod["metadata"]["ownerReferences"] = json!([set.controller_ref()]);
        let create = |_| Write::generate(&key.sibling(Kind::POD, &format!("{}-", key.name())), pod.clone());
        Ok((pods.len() as u64..spec["replicas"].as_u64().unwrap_or(1)).map(create).collect())
    }

    fn written(&mut self, key: &Key, _write: &Write, outcome: &Outcome, now: Time) {
        let (count, until) = self.expected.entry(key.clone()).or_default();
        (*count, *until) = (*count + u64::from(outcome.is_ok()), now + TIMEOUT);
    }
}
