//! A Deployment's ReplicaSets as revisions: finding, making, numbering and pruning them.

use serde_json::{Value, json};

use super::{Rollout, Set};
use crate::api::Write;
use crate::engine::{Context, Plan, Unknown};
use crate::object::tree::{LAST_APPLIED, Tree};
use crate::object::views::{Deployment, DeploymentStatus, REPLICA_SETS, TEMPLATE_HASH_LABEL};
use crate::object::{Labels, Typed};

pub(super) const REVISION: &str = "deployment.kubernetes.io/revision";
pub(super) const DESIRED_REPLICAS: &str = "deployment.kubernetes.io/desired-replicas";
pub(super) const MAX_REPLICAS: &str = "deployment.kubernetes.io/max-replicas";

/// The earlier numbers of a set that was rolled back to.
const REVISION_HISTORY: &str = "deployment.kubernetes.io/revision-history";
const MAX_HISTORY_LENGTH: usize = 2000;

const UNCOPIED_ANNOTATIONS: [&str; 6] =
    [LAST_APPLIED, "deprecated.deployment.rollback.to", REVISION, REVISION_HISTORY, DESIRED_REPLICAS, MAX_REPLICAS];

const HASH_LENGTH: usize = 10;
const MAX_NAME_LENGTH: usize = 253;

/// The number in one of a set's annotations.
pub(super) fn annotated(set: Set<'_>, name: &str) -> Option<i64> {
    set.object().annotations().ok()?.get(name)?.parse::<i32>().ok().map(i64::from)
}

pub(super) fn revision(set: Set<'_>) -> i64 {
    annotated(set, REVISION).unwrap_or(0)
}

impl<'a> Rollout<'a> {
    pub(super) fn new(deployment: Typed<'a, Deployment>, mut sets: Vec<Set<'a>>, cx: &Context<'_>) -> Self {
        sets.sort_by_cached_key(|set| (set.meta().created, revision(*set)));
        // A recorded template may lack defaults that the server gave the set. Then the hash tells.
        let by_hash = || {
            let hash = template_hash(deployment, cx);
            sets.iter().position(|set| set.labels().get(TEMPLATE_HASH_LABEL) == Some(&hash))
        };
        let new = sets.iter().position(|set| set.spec.template.is_same(&deployment.spec.template)).or_else(by_hash);
        Self { deployment, new: new.map(|index| sets.remove(index)), old: sets }
    }

    /// Gives the new set the highest revision, and the Deployment's annotations and `minReadySeconds`.
    pub(super) fn bring_new_set_up_to_date(&self) -> Result<Option<Write>, Unknown> {
        let Some(new) = self.new else { return Ok(None) };
        let current = new.object().annotations()?;
        let annotations = self.annotations_of_new_set(current.clone())?;
        let min_ready = self.deployment.spec.min_ready_seconds;
        Ok((annotations != *current || new.spec.min_ready_seconds != min_ready).then(|| {
            Write::edit(
                new.object(),
                [("/metadata/annotations", json!(annotations)), ("/spec/minReadySeconds", json!(min_ready))],
            )
        }))
    }

    pub(super) fn create_new_set(&self, mut status: DeploymentStatus, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let deployment = self.deployment;
        let hash = template_hash(deployment, cx);
        let stem: String = deployment.name().chars().take(MAX_NAME_LENGTH - HASH_LENGTH - 1).collect();
        let key = deployment.key().sibling(REPLICA_SETS, &format!("{stem}-{hash}"));
        if cx.object(&key)?.is_some() {
            status.collision_count = Some(status.collision_count.unwrap_or(0).saturating_add(1));
            return Ok(Plan::none().and(self.publish(&status, None)));
        }

        let mut spec = Value::from_fields([
            ("/replicas", json!(self.room_for_new_set(0))),
            ("/minReadySeconds", json!(deployment.spec.min_ready_seconds)),
            ("/selector", deployment.object().value_at("/spec/selector").unwrap_or_default()),
            ("/template", deployment.spec.template.tree()),
        ]);
        spec.set(&format!("/selector/matchLabels/{TEMPLATE_HASH_LABEL}"), hash.as_str());
        spec.set(&format!("/template/metadata/labels/{TEMPLATE_HASH_LABEL}"), hash);
        let metadata = json!({
            "labels": spec.at("/template/metadata/labels"),
            "annotations": self.with_size_annotations(self.annotations_of_new_set(Labels::default())?),
            "ownerReferences": [deployment.object().controller_ref()],
        });

        self.note_progress(
            &mut status,
            "NewReplicaSetCreated",
            &format!("Created new replica set {:?}", key.name()),
            cx.now(),
        );
        let create = Write::create(&key, json!({"metadata": metadata, "spec": spec}));
        Ok(Plan::from(create).and(self.publish(&status, Some(self.next_revision()))))
    }

    /// Deletes the empty ones among the old sets beyond the history limit.
    pub(super) fn prune_history(&self) -> Vec<Write> {
        let Some(limit) = self.deployment.spec.revision_history_limit else { return Vec::new() };
        let mut history: Vec<Set<'_>> = self.old.iter().copied().filter(|set| !set.meta().is_terminating()).collect();
        history.sort_by_cached_key(|set| revision(*set));
        history.truncate(history.len().saturating_sub(limit.try_into().unwrap_or(0)));
        let is_empty = |set: &&Set<'_>| {
            set.replicas() == 0 && set.status.replicas == 0 && set.status.observed_generation >= set.meta().generation
        };
        history.iter().filter(is_empty).map(|set| Write::delete(set.object())).collect()
    }

    fn next_revision(&self) -> i64 {
        self.old.iter().copied().map(revision).max().unwrap_or(0) + 1
    }

    fn annotations_of_new_set(&self, mut annotations: Labels) -> Result<Labels, Unknown> {
        for (key, value) in self.deployment.object().annotations()?.without(&UNCOPIED_ANNOTATIONS).iter() {
            annotations.insert(key, value);
        }
        let (own, next) = (self.new.map_or(0, revision), self.next_revision());
        if own < next {
            annotations.insert(REVISION, &next.to_string());
        }
        if 0 < own && own < next {
            let mut history =
                annotations.get(REVISION_HISTORY).map_or(own.to_string(), |earlier| format!("{earlier},{own}"));
            while let Some((_, later)) = history.split_once(',').filter(|_| history.len() > MAX_HISTORY_LENGTH) {
                history = later.to_owned();
            }
            annotations.insert(REVISION_HISTORY, &history);
        }
        Ok(annotations)
    }
}

/// Not the real controller's hash, which depends on the layout of its Go types.
fn template_hash(deployment: Typed<'_, Deployment>, cx: &Context<'_>) -> String {
    let mut template = deployment.spec.template.tree();
    template.sort_all_objects();
    let purpose = format!("template {} {template}", deployment.status.collision_count.unwrap_or(0));
    cx.random_name(&purpose, deployment.key(), HASH_LENGTH)
}
