//! Three controllers that act on a pod for the state of its node.

use kreplay::{
    Change, Context, DeleteOptions, Key, Kind, Object, Patch, Plan, Query, Queue, Reconciler, Registry, Spec,
    Subresource, Unknown, View, Write,
};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Duty {
    /// Force-deletes the terminating pods of a node that is out of service. The flaw: it believes its cache.
    Collect,
    /// Marks the pods of a failed node as not ready. The flaw: only at the moment at which it fails.
    MarkUnready,
    /// Deletes the pods of a tainted node. The flaw: it believes its cache.
    Evict,
}

#[derive(Clone)]
struct Controller {
    duty: Duty,
    is_flawed: bool,
}

pub fn force_deleted(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Controller { duty: Duty::Collect, is_flawed })
}

pub fn left_ready(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Controller { duty: Duty::MarkUnready, is_flawed })
}

pub fn evicted(registry: Registry, is_flawed: bool) -> Registry {
    registry.with(Controller { duty: Duty::Evict, is_flawed })
}

impl Reconciler for Controller {
    fn spec(&self) -> Spec {
        let name = match self.duty {
            Duty::Collect => "pod-gc",
            Duty::MarkUnready => "node-lifecycle",
            Duty::Evict => "taint-eviction",
        };
        Spec::new(name).reads(Kind::POD).reads(Kind::NODE)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        let is_transition = key.kind() == Kind::NODE && change.before().is_some() && change.alters(is_ready);
        match key.kind() {
            _ if self.is_flawed && self.duty == Duty::MarkUnready && !is_transition => {}
            Kind::POD => queue.add(key.clone()),
            _ => queue.extend(view.seen(Kind::POD, Query::OnNode(key.name())).into_iter().map(|pod| pod.key().clone())),
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(pod) = cx.object(key)? else { return Ok(Plan::none()) };
        let node = key.sibling(Kind::NODE, pod.tree()["spec"]["nodeName"].as_str().unwrap_or_default());
        let view = if self.is_flawed { **cx } else { cx.fresh() };
        let Some(node) = view.object(&node)? else { return Ok(Plan::none()) };
        let has_taint = |field, value| items(&node.tree()["spec"]["taints"]).any(|taint| taint[field] == value);
        let report = |status| Write::patch(key, Patch::Strategic(json!({"status": status}))).to(Subresource::Status);
        Ok(match self.duty {
            Duty::Collect if pod.meta().is_terminating() && has_taint("key", "node.kubernetes.io/out-of-service") => {
                let mut options = DeleteOptions::of(pod);
                options.grace_seconds = Some(0);
                Plan::from(report(json!({"phase": "Failed"}))).and([Write::delete_with(key, options)])
            }
            Duty::MarkUnready if is_ready(pod) && !is_ready(node) => {
                report(json!({"conditions": [{"type": "Ready", "status": "False"}]})).into()
            }
            Duty::Evict if has_taint("effect", "NoExecute") => Write::delete(pod).into(),
            _ => Plan::none(),
        })
    }
}

pub fn is_ready(object: &Object) -> bool {
    items(&object.tree()["status"]["conditions"])
        .any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
