//! The refusals that the simulated API server cannot work out, and so learns: those of webhooks, and of RBAC.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::placeholders::is_unseen;
use crate::analysis::{Denial, between};
use crate::api::{Action, Reason, Refusal, Write};
use crate::kinds::{self, conditions};
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Map, Object, Selector, Text, Time};
use crate::store::{Change, Query, Store};
use crate::trace::{Event, Fact};
use crate::what_if::slice::refused_creator;
use crate::world::workload_of;

/// How much sooner than a real controller one of ours may try a write.
const HEAD_START: Duration = Duration::from_secs(2);

const CREATORS: [Kind; 6] =
    [Kind::REPLICA_SET, Kind::STATEFUL_SET, Kind::DAEMON_SET, Kind::JOB, Kind::REPLICATION_CONTROLLER, Kind::CRON_JOB];

#[derive(Clone, Default)]
pub(in crate::what_if) struct Refusals {
    /// By the workload whose pods or Jobs were refused.
    by_webhooks: Map<Key, Vec<Block>>,
    /// What controllers were told that they may not do, by the message.
    denials: Map<Text, Time>,
}

/// A webhook's refusal, which holds while its circumstances are as they were.
#[derive(Clone)]
struct Block {
    message: Text,
    circumstances: Value,
    from: Time,
    until: Time,
}

impl Refusals {
    pub fn see(&mut self, event: &Event, changes: &[Change], store: &Store) {
        if let Fact::Refused { key, verb, message, .. } = &event.fact
            && verb == "create"
        {
            self.learn(creator_of(key, store), message, event.time, store);
        }
        for (change, object) in changes.iter().filter_map(|change| Some((change, change.after()?))) {
            if let Some(creator) = (object.kind().name() == "Event").then(|| refused_creator(object)).flatten() {
                let message = object.value_at("/message").or_else(|| object.value_at("/note")).unwrap_or_default();
                self.learn(store.get(&creator), message.text(""), event.time, store);
            } else if object.kind() == Kind::REPLICA_SET {
                let failure = |set| conditions(set)?.get("ReplicaFailure").map(|it| &it.message);
                let news = failure(object).filter(|_| change.alters(failure));
                news.into_iter().for_each(|message| self.learn(Some(object), message, event.time, store));
            } else if change.before().is_none() && object.kind() == Kind::POD {
                let workload = workload_of(object);
                for block in self.by_webhooks.get_mut(&workload).into_iter().flatten() {
                    if block.circumstances == circumstances(&workload, &block.message, store) {
                        block.until = block.until.min(event.time - HEAD_START);
                    }
                }
            }
        }
    }

    fn learn(&mut self, creator: Option<&Object>, message: &str, time: Time, store: &Store) {
        let message = message.rsplit_once("rror creating: ").map_or(message, |(_, refusal)| refusal);
        if let Some(denial) = Denial::in_message(message) {
            // The name of a pod that was refused differs each time.
            let told = message.find("User \"").map_or(message, |start| &message[start..]);
            if denial.user.name.starts_with("system:serviceaccount:kube-system:") {
                self.denials.entry(told.into()).or_insert(time - HEAD_START);
            }
        } else if let Some(creator) = creator.filter(|_| message.contains("webhook \"")) {
            let workload = top_of(creator);
            let circumstances = circumstances(&workload, message, store);
            // A webhook that the trace does not show may not have been there before.
            let from = if circumstances["webhook"].is_null() { time - HEAD_START } else { Time::EPOCH };
            let blocks = self.by_webhooks.entry(workload).or_default();
            if !blocks.iter().any(|block| block.circumstances == circumstances && block.until > time) {
                blocks.push(Block { message: message.into(), circumstances, from, until: Time::MAX });
            }
        }
    }

    /// The refusal that `write` of the reconciler `writer` would have got.
    pub fn of(&self, store: &Store, write: &Write, writer: &str, now: Time) -> Option<Refusal> {
        let creates = matches!(write.action(), Action::Create(_) | Action::Generate(_));
        let is_denied = |(message, from): &(&Text, &Time)| {
            Denial::in_message(message).is_some_and(|denial| {
                now >= **from && is_of(&denial, write, writer) && still_holds(&denial, write.key(), store)
            })
        };
        if let Some((message, _)) = self.denials.iter().find(is_denied) {
            return Some(Refusal::forbidden(write.key(), message));
        }
        let creator = (creates && !self.by_webhooks.is_empty()).then(|| creator_of(write.key(), store)).flatten();
        let workload = top_of(creator.filter(|it| it.kind() != Kind::CRON_JOB || write.key().kind() == Kind::JOB)?);
        let holds = |block: &&Block| {
            (block.from..block.until).contains(&now)
                && block.circumstances == circumstances(&workload, &block.message, store)
        };
        let block = self.by_webhooks.get(&workload)?.iter().find(holds)?;
        let reason = if block.message.contains("failed calling") { Reason::InternalError } else { Reason::Forbidden };
        Some(Refusal::new(reason, &block.message))
    }
}

/// Whether no role in `store` gives what `denial` says is lacking. `near` is in its cluster.
pub(in crate::what_if) fn still_holds(denial: &Denial<'_>, near: &Key, store: &Store) -> bool {
    let place = Key::new(near.cluster(), Kind::ROLE, denial.access.namespace, "");
    let grants = |binding: &Object| {
        let reference = binding.value_at("/roleRef").unwrap_or_default();
        let kind = if reference["kind"] == "Role" { Kind::ROLE } else { Kind::CLUSTER_ROLE };
        let role = place.sibling(kind, reference.text("/name"));
        // Audit policies leave out the roles that the API server makes itself.
        let allows = store
            .get(&role)
            .filter(|role| !is_unseen(role))
            .map_or(denial.is_named_by(&role), |role| denial.is_allowed_by(role));
        if is_unseen(binding) { denial.is_named_by(binding.key()) } else { denial.is_bound_by(binding) && allows }
    };
    let local = store.select(near.cluster(), Kind::ROLE_BINDING, Query::InNamespace(denial.access.namespace));
    !local.into_iter().chain(store.select(near.cluster(), Kind::CLUSTER_ROLE_BINDING, Query::All)).any(grants)
}

/// Whether `denial` is about such a write of the controller that the reconciler `writer` stands for.
fn is_of(denial: &Denial<'_>, write: &Write, writer: &str) -> bool {
    let verbs: &[&str] = match write.action() {
        Action::Create(_) | Action::Generate(_) => &["create"],
        Action::Delete(_) => &["delete"],
        _ => &["update", "patch"],
    };
    let plain = |name: &str| name.trim_end_matches("-controller").trim_end_matches('s').replace('-', "");
    verbs.contains(&denial.access.verb)
        && denial.access.resource == write.key().kind().plural()
        && denial.user.name.rsplit(':').next().map(plain) == Some(plain(writer))
}

/// All that decides whether the webhook which `message` names refuses the pods of `workload`.
fn circumstances(workload: &Key, message: &str, store: &Store) -> Value {
    let name = between(message, "webhook \"", "\"").unwrap_or_default();
    let kinds = [Kind::MUTATING_WEBHOOK_CONFIGURATION, Kind::VALIDATING_WEBHOOK_CONFIGURATION];
    let with_webhook = |configuration: &Object| {
        let webhook = configuration.value_at("/webhooks")?.items("").iter().find(|it| it["name"] == name)?.clone();
        let is_down = kinds::troubles(configuration, store).is_some_and(|troubles| !troubles.is_empty());
        Some((webhook, is_down))
    };
    let mut configurations = kinds.into_iter().flat_map(|kind| store.select(workload.cluster(), kind, Query::All));
    let (webhook, is_down) = configurations.find_map(with_webhook).unwrap_or_default();
    let namespace = store.get(&workload.sibling(Kind::NAMESPACE, workload.namespace()));
    let selector = Selector::deserialize(&webhook["namespaceSelector"]).unwrap_or_default();
    let selects = namespace.is_none_or(|namespace| selector.matches(namespace.labels()));
    let template =
        store.get(workload).and_then(|it| it.value_at(kinds::of(it.kind()).pod_template())).unwrap_or_default();
    let judged = message.contains("denied").then(|| [template.at("/metadata/labels"), &template["spec"]]);
    json!({"webhook": webhook, "isDown": is_down, "selects": selects, "judged": judged})
}

/// The object whose controller would create the pod or Job `key`, whose name is that object's and an ending.
fn creator_of<'a>(key: &Key, store: &'a Store) -> Option<&'a Object> {
    let creators = match key.kind() {
        Kind::POD => &CREATORS[..5],
        Kind::JOB => &CREATORS[5..],
        _ => return None,
    };
    let mut names = key.name().rmatch_indices('-').take(2).map(|(end, _)| &key.name()[..end]);
    names.find_map(|name| creators.iter().find_map(|kind| store.get(&key.sibling(*kind, name))))
}

fn top_of(creator: &Object) -> Key {
    let above = creator.meta().controller().map(|owner| owner.key(creator.key()));
    above.filter(|it| matches!(it.kind(), Kind::DEPLOYMENT | Kind::CRON_JOB)).unwrap_or_else(|| creator.key().clone())
}
