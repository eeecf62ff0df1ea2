//! Noticing that a controller has lost its permissions.
//!
//! It can then write no condition and no Event either, so in a watch log the change to RBAC is the only sign.

use std::time::Duration;

use serde_json::Value;

use crate::analysis::writer::Writer;
use crate::object::tree::Tree;
use crate::object::{Cluster, Key, Map, Object, Set, Text, Time};
use crate::store::Change;
use crate::trace::Event;

/// The API server's authorizer works from a cache, and the watches of two kinds are not in step.
const TIME_TO_TAKE_EFFECT: Duration = Duration::from_secs(1);

/// A change to a ClusterRole or ClusterRoleBinding that took permissions from a controller's service account.
#[derive(Clone, Debug)]
pub(crate) struct Revocation {
    pub change: Change,
    pub time: Time,
    pub writer: Option<Writer>,
    /// What was lost: a role's name or, if the role itself was cut, some of its permissions.
    lost: Set<String>,
    restored: Option<Time>,
}

#[derive(Clone, Default)]
pub(super) struct Permissions {
    /// Those of each service account in `kube-system`, the latest for each role or binding.
    revocations: Map<(Cluster, Text), Map<Key, Revocation>>,
    pub first_revocation: Option<Time>,
}

impl Permissions {
    pub fn see(&mut self, event: &Event, change: &Change) {
        let key = change.key();
        if key.kind().group() != "rbac.authorization.k8s.io" {
            return;
        }
        let [before, after] = [change.before(), change.after()].map(|side| side.map(grants).unwrap_or_default());
        for (account, granted) in &after {
            let known =
                self.revocations.get_mut(&(key.cluster(), account.clone())).into_iter().flat_map(Map::values_mut);
            for revocation in known.filter(|revocation| revocation.lost.is_subset(granted)) {
                revocation.restored.get_or_insert(event.time);
            }
        }
        for (account, mut lost) in before {
            lost.retain(|grant| after.get(&account).is_none_or(|kept| !kept.contains(grant)));
            if !lost.is_empty() {
                self.first_revocation.get_or_insert(event.time);
                let writer = Writer::of(event, change, &[]);
                let revocation = Revocation { change: change.clone(), time: event.time, writer, lost, restored: None };
                self.revocations.entry((key.cluster(), account)).or_default().insert(key.clone(), revocation);
            }
        }
    }

    /// The controller has made a write, so if it lost a binding, it does not depend on it.
    pub fn see_write(&mut self, cluster: Cluster, account: &str, now: Time) {
        for revocation in
            self.revocations.get_mut(&(cluster, Text::from(account))).into_iter().flat_map(Map::values_mut)
        {
            if revocation.change.key().kind().name() != "ClusterRole" && now > revocation.time + TIME_TO_TAKE_EFFECT {
                revocation.restored.get_or_insert(now);
            }
        }
    }

    /// A revocation that was in force when a write became `due`, or came about while it was still in time.
    pub fn revoked(&self, cluster: Cluster, account: &str, due: Time, overdue: Time) -> Option<&Revocation> {
        let applies = |it: &&Revocation| it.time <= overdue && it.restored.is_none_or(|restored| restored > due);
        self.revocations.get(&(cluster, Text::from(account)))?.values().find(applies)
    }
}

/// What a controller's own ClusterRole, or a binding of it, grants to each service account.
fn grants(object: &Object) -> Map<Text, Set<String>> {
    const OWN_ROLE: &str = "system:controller:";
    let tree = object.tree();
    match object.kind().name() {
        "ClusterRoleBinding" => {
            let role = tree.text("/roleRef/name");
            let is_its_own = |subject: &&Value| {
                (subject.text("/kind"), subject.text("/namespace")) == ("ServiceAccount", "kube-system")
                    && role.strip_prefix(OWN_ROLE) == Some(subject.text("/name"))
            };
            let accounts = tree.items("/subjects").iter().filter(is_its_own);
            accounts.map(|subject| (subject.text("/name").into(), Set::from_iter([role.to_owned()]))).collect()
        }
        "ClusterRole" => {
            let allowed = || tree.items("/rules").iter().flat_map(permissions).collect();
            object.name().strip_prefix(OWN_ROLE).map(|account| (account.into(), allowed())).into_iter().collect()
        }
        _ => Map::default(),
    }
}

/// Each verb of `rule` with each of its resources. Events are left out, as no controller depends on them.
fn permissions(rule: &Value) -> impl Iterator<Item = String> {
    let resources = rule.items("/resources").iter().filter(|resource| *resource != "events");
    resources.flat_map(|resource| rule.items("/verbs").iter().map(move |verb| format!("{verb} {resource}")))
}
