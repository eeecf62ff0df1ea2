//! From an edit that a controller made to the one that it acted on.

use std::sync::Arc;
use std::time::Duration;

use super::{Basis, Diagnosis, Evidence, Outcome, Search, inferred, recorded, template};
use crate::analysis::past::{Edit, Version, disruption_reason};
use crate::kinds::conditions;
use crate::object::tree::Tree;
use crate::object::views::{Node, Pod, Taint};
use crate::object::{Key, Kind, Object, Time};
use crate::store::Query;

/// How soon an operator is taken to act on a change to its object.
const OPERATOR_DELAY: Duration = Duration::from_secs(30);

/// An autoscaler's default window of stabilization.
const AUTOSCALER_DELAY: Duration = Duration::from_secs(300);

impl<'a> Search<'a> {
    /// What led to `edit`. The chain is empty if the edit is its writer's own doing.
    pub fn behind(&self, edit: &Edit) -> Diagnosis {
        let found = self.deeper(|| {
            let found = match edit.key.kind() {
                Kind::POD if edit.is_deletion() => self.behind_disruption(edit),
                Kind::NODE => self.behind_node_edit(edit),
                _ => self.behind_autoscaling(edit, edit.time),
            };
            let is_own_doing = edit.writer.as_ref().is_some_and(|it| it.is_kubectl() && !it.is_machinery());
            let by_owner =
                || if edit.is_deletion() { self.behind_deletion(edit) } else { self.behind_owned_edit(edit) };
            found
                .or_else(|| if is_own_doing { None } else { by_owner() })
                .unwrap_or_else(|| Diagnosis::of(Outcome::Explained))
        });
        // A controller only carries out what is asked of it, so its own edit names nobody.
        let is_messenger = edit.is_by_machinery() && !edit.changes("spec.replicas");
        // A watch log does not tell a person's deletion from the garbage collector's, if it lacks the owner.
        let mut owners = edit.before.object().into_iter().flat_map(|it| it.meta().owners.iter());
        let may_be_collected =
            edit.is_deletion() && edit.writer.is_none() && owners.any(|it| !self.store.knows(&it.key(&edit.key)));
        if found.chain.is_empty() && (is_messenger || may_be_collected) {
            Diagnosis::of(Outcome::Unexplained)
        } else {
            found
        }
    }

    /// A diagnosis that leads through `edit`.
    pub fn blaming(&self, edit: &Arc<Edit>, basis: Basis) -> Diagnosis {
        self.behind(edit).reached_through(Evidence::Edit(edit.clone()), basis)
    }

    fn behind_disruption(&self, deletion: &Edit) -> Option<Diagnosis> {
        let object = deletion.before.object()?;
        let pod = object.view::<Pod>().ok()?;
        let node = deletion.key.sibling(Kind::NODE, &pod.spec.node_name);
        let mut node_edits = self.past.edits_before(&node, deletion.time);
        let writer = deletion.writer.as_ref().map(|writer| writer.name()).unwrap_or_default();
        match disruption_reason(object).unwrap_or_default() {
            reason if reason == "EvictionByEvictionAPI" || deletion.is_eviction => {
                let cordon = node_edits.find(|edit| edit.changes("spec.unschedulable"))?;
                let is_drain = cordon.field("spec.unschedulable")?.to == true
                    && (deletion.writer.is_none() || cordon.writer.as_ref().is_some_and(|it| it.name() == writer));
                is_drain.then(|| self.blaming(cordon, inferred("a drain begins with it")))
            }
            reason if reason == "DeletionByTaintManager" || writer.ends_with(":node-controller") => {
                let evicts = |taint: &Taint| {
                    taint.evicts()
                        && !pod.spec.tolerations.iter().any(|it| it.tolerates(taint) && it.toleration_seconds.is_none())
                };
                let is_tainted = |version: &Version| {
                    version.passes(None, |node| node.view::<Node>().is_ok_and(|it| it.spec.taints.iter().any(evicts)))
                };
                let taint = node_edits.find(|it| {
                    is_tainted(&it.after) == Some(true)
                        && is_tainted(&it.before) != Some(true)
                        && it.changes("spec.taints")
                });
                taint
                    .map(|taint| self.blaming(taint, recorded("the pod does not tolerate the taint")))
                    .or_else(|| self.of_node_at(&node, deletion.time))
            }
            reason if reason.starts_with("Preemption") => {
                let edit = self.origin_of(self.preemptor_of(object, &node, deletion.time)?)?;
                Some(self.blaming(edit, inferred("its pod has a higher priority, and took the room")))
            }
            reason if reason == "TerminationByKubelet" || pod.status.reason == "Evicted" => {
                self.of_node_at(&node, deletion.time)
            }
            reason if reason == "DeletionByPodGC" || writer.ends_with(":pod-garbage-collector") => {
                Some(self.blaming(node_edits.next().filter(|edit| edit.is_deletion())?, recorded("the pod was on it")))
            }
            _ => None,
        }
    }

    /// The pod of a higher priority that was waiting when `victim` had to go, and then took its node.
    fn preemptor_of(&self, victim: &Object, node: &Key, time: Time) -> Option<&'a Object> {
        let priority = |pod: &Object| pod.value_at("/spec/priority").and_then(|it| it.as_i64()).unwrap_or(0);
        let present = [node.name(), ""].map(|name| self.store.select(node.cluster(), Kind::POD, Query::OnNode(name)));
        let is_on_node = |pod: &&Object| {
            ["/spec/nodeName", "/status/nominatedNodeName"]
                .iter()
                .any(|path| pod.value_at(path).is_some_and(|it| it == node.name()))
        };
        let candidates =
            present.into_iter().flatten().chain(self.past.deleted_pods(node.cluster(), time)).filter(is_on_node);
        let was_waiting = |pod: &&Object| {
            let scheduled = conditions(pod).and_then(|all| all.get("PodScheduled"));
            pod.meta().created.is_some_and(|it| it <= time)
                && scheduled.is_none_or(|it| {
                    !it.holds() || it.last_transition_time.is_none_or(|it| it + Duration::from_secs(1) >= time)
                })
        };
        candidates
            .filter(was_waiting)
            .filter(|pod| priority(pod) > priority(victim))
            .max_by_key(|pod| pod.meta().created)
    }

    /// An autoscaler that scales to one of its bounds, soon after that was set, does so because it was.
    pub(super) fn behind_autoscaling(&self, edit: &Edit, time: Time) -> Option<Diagnosis> {
        let replicas = &edit.field("spec.replicas").filter(|_| edit.is_by_machinery())?.to;
        let sets_bound = |change: &&Arc<Edit>| {
            let spec = change.after.object().and_then(|it| it.value_at("/spec")).unwrap_or_default();
            let is_bound = |bound: &&str| {
                spec[bound] == *replicas && (change.is_creation() || change.changes(&format!("spec.{bound}")))
            };
            (spec.text("/scaleTargetRef/kind"), spec.text("/scaleTargetRef/name"))
                == (edit.key.kind().name(), edit.key.name())
                && ["minReplicas", "maxReplicas"].iter().any(is_bound)
                && time.since(change.time) < AUTOSCALER_DELAY
        };
        let autoscalers = self.past.edited(Kind::HORIZONTAL_POD_AUTOSCALER, &edit.key);
        let change = autoscalers.flat_map(|key| self.past.edits_before(key, time)).find(sets_bound)?;
        Some(self.blaming(change, inferred("the autoscaler keeps to its bounds")))
    }

    /// The node controller's taints follow a node's cordon and conditions.
    fn behind_node_edit(&self, edit: &Edit) -> Option<Diagnosis> {
        let taints = edit.fields.iter().flatten().filter(|field| field.path.starts_with("spec.taints"));
        let is_own = |key: &str| key.starts_with("node.kubernetes.io/") && !key.ends_with("out-of-service");
        let added =
            taints.flat_map(|it| it.to.items("").iter().chain([&it.to])).find(|taint| is_own(taint.text("/key")));
        match added.map(|taint| taint.text("/key")) {
            Some("node.kubernetes.io/unschedulable") => {
                let cordon = self
                    .past
                    .edits_before(&edit.key, edit.time)
                    .find(|it| it.time < edit.time && it.changes("spec.unschedulable"))?;
                Some(self.blaming(cordon, recorded("the taint follows it")))
            }
            Some(_) => self.of_node_at(&edit.key, edit.time),
            None => edit.is_deletion().then(|| self.of_node_at(&edit.key, edit.time - self.tolerance)).flatten(),
        }
    }

    /// An object goes with its owner, its namespace or its definition, or because its owner wants fewer.
    fn behind_deletion(&self, deletion: &Edit) -> Option<Diagnosis> {
        let key = &deletion.key;
        let owners =
            deletion.before.object().into_iter().flat_map(|it| it.meta().owners.iter()).map(|owner| owner.key(key));
        let owners: Vec<Key> = owners.collect();
        let defines = |definition: &&Key| {
            let names = self.past.latest(definition, self.store).and_then(|it| it.value_at("/spec/names/kind"));
            let is_of = |kind: Kind| {
                definition.name().split_once('.').is_some_and(|(plural, group)| {
                    group == kind.group() && names.as_ref().map_or(kind.is_called(plural), |name| name == kind.name())
                })
            };
            owners.iter().chain([key]).any(|it| is_of(it.kind()))
        };
        let definitions = self.past.edited(Kind::CUSTOM_RESOURCE_DEFINITION, key).filter(defines).cloned();
        let namespace = key.sibling(Kind::NAMESPACE, key.namespace());
        let mut containers = [namespace].into_iter().chain(definitions).chain(owners.clone());
        let deletion_of = |container: Key| {
            self.past.edits_before(&container, deletion.time).next().filter(|it| it.is_deletion() && it.key != *key)
        };
        match containers.find_map(deletion_of) {
            Some(container) => Some(self.blaming(container, inferred("what it held goes with it"))),
            None if deletion.writer.is_some() && !deletion.is_by_machinery() && key.kind() == Kind::POD => None,
            None => self.behind_owned_edit(deletion),
        }
    }

    fn behind_owned_edit(&self, edit: &Edit) -> Option<Diagnosis> {
        let object = edit.object()?;
        let workload = self.past.workload_of(object, self.store);
        let is_built_in = workload != edit.key;
        let owner =
            if is_built_in { Some(workload) } else { object.meta().controller().map(|owner| owner.key(&edit.key)) };
        let owner = owner.or_else(|| self.stateful_set_of(object).filter(|_| edit.is_creation()))?;
        let is_spec = |it: &&Arc<Edit>| it.fields.is_none() || it.changes("spec");
        let last = self.past.edits_before(&owner, edit.time).find(is_spec)?;
        // A rollout goes on for long after its start, but only the audit log shows that a deletion is a part of it.
        let is_soon = edit.time.since(last.time) < OPERATOR_DELAY;
        let is_explained =
            is_soon || (edit.is_by_machinery() && (is_built_in || edit.key.kind() == Kind::PERSISTENT_VOLUME_CLAIM));
        let is_unknown_deletion = edit.is_deletion() && edit.writer.is_none() && last.is_creation();
        (is_explained && !is_unknown_deletion).then(|| self.blaming(last, inferred("its owner's last change before")))
    }

    /// The StatefulSet that `claim` was made for, as `TEMPLATE-SET-ORDINAL`.
    fn stateful_set_of(&self, claim: &Object) -> Option<Key> {
        let (name, ordinal) =
            claim.name().rsplit_once('-').filter(|_| claim.kind() == Kind::PERSISTENT_VOLUME_CLAIM)?;
        let sets =
            name.match_indices('-').map(|(start, _)| claim.key().sibling(Kind::STATEFUL_SET, &name[start + 1..]));
        sets.into_iter().find(|set| ordinal.parse::<u32>().is_ok() && self.past.latest(set, self.store).is_some())
    }

    /// The edit that asked for `pod`: its own creation, or the last one of its workload's template or size.
    pub fn origin_of(&self, pod: &Object) -> Option<&'a Arc<Edit>> {
        let workload = self.past.workload_of(pod, self.store);
        let template = template::path_in(&workload);
        let asks = |edit: &&Arc<Edit>| {
            edit.is_creation() || (workload != *pod.key() && (edit.changes(&template) || edit.changes("spec.replicas")))
        };
        self.past.edits_before(&workload, pod.meta().created? + Duration::from_secs(1)).find(asks)
    }
}
