//! Which pods a running Job starts and stops.

use serde_json::{Value, json};

use super::attempt::{Attempt, INDEX, INDEX_FAILURES, TRACKING_FINALIZER, backoff};
use super::progress::Progress;
use crate::api::Write;
use crate::engine::View;
use crate::object::tree::{Tree, annotation};
use crate::object::views::{PODS, Pod};
use crate::object::{Set, Time, Typed};
use crate::reconcilers::pods::template::pod_from;
use crate::reconcilers::pods::victims;

/// The most pods that one pass creates or deletes.
const BURST: usize = 500;

/// The longest prefix that the server keeps of a generated name.
const MAX_PREFIX: usize = 58;

impl<'a> Progress<'a> {
    /// How many pods should be running.
    fn wanted(&self) -> usize {
        let spec = &self.job.spec;
        let wanted = match spec.completions {
            _ if spec.suspend => 0,
            Some(completions) => spec.parallelism().min(completions.saturating_sub(self.succeeded)),
            None if self.succeeded > 0 => return self.active().count(),
            None => spec.parallelism(),
        };
        usize::try_from(wanted).unwrap_or(0)
    }

    /// The running pods that have no index of their own, or for which there is no room.
    pub fn surplus(&self, view: &View<'_>) -> Vec<Typed<'a, Pod>> {
        let (job, wanted) = (self.job, self.wanted());
        let mut pods: Vec<_> = self.active().map(|attempt| attempt.pod).collect();
        if pods.len() <= wanted && !job.spec.is_indexed() {
            return Vec::new();
        }
        victims::sort_for_deletion(&mut pods, job.object(), view);
        // A pod without its finalizer was on its way out already.
        pods.sort_by_key(|pod| pod.meta().has_finalizer(TRACKING_FINALIZER));
        let (mut taken, mut kept) = (Set::default(), 0);
        let stays = |pod: &Typed<'_, Pod>| {
            let has_place =
                !job.spec.is_indexed() || Attempt::of(*pod, &job.spec).index.is_some_and(|it| taken.insert(it));
            kept += usize::from(has_place);
            has_place && kept <= wanted
        };
        let (_, surplus): (Vec<_>, Vec<_>) = pods.into_iter().rev().partition(stays);
        surplus.into_iter().take(BURST).collect()
    }

    /// The pods that are missing, each with the end of its index's back-off, if indexes have their own.
    pub fn missing(&self) -> Vec<(Write, Option<Time>)> {
        let spec = &self.job.spec;
        let stopping = self.terminating().filter(|_| spec.replaces_only_failed_pods());
        let present: Vec<_> = self.active().chain(stopping).collect();
        let count = self.wanted().saturating_sub(present.len()).min(BURST);
        if count == 0 {
            return Vec::new();
        }
        if !spec.is_indexed() {
            let prefix = self.job.key().sibling(PODS, &format!("{}-", self.job.name()));
            return vec![(Write::generate(&prefix, self.new_pod()), None); count];
        }
        let taken: Set<i32> = present.iter().filter_map(|attempt| attempt.index).collect();
        let open = self.succeeded_indexes.missing(spec.completions.unwrap_or(0));
        let open = open.filter(|index| !taken.contains(index) && !self.failed_indexes.contains(*index));
        let predecessors = self.awaiting_retry();
        let start = |index| {
            let last = predecessors.get(&index);
            let failures = last.map_or([0, 0], |last| last.index_failures());
            let due = last.map(|last| last.ended_at() + backoff(failures[0].saturating_add(failures[1])));
            (self.new_indexed_pod(index, failures), due)
        };
        open.take(count).map(start).collect()
    }

    fn new_pod(&self) -> Value {
        let mut pod = pod_from(&self.job.spec.template, self.job.object());
        if self.keeps_counts && !pod.items("/metadata/finalizers").contains(&TRACKING_FINALIZER.into()) {
            pod.push("/metadata/finalizers", TRACKING_FINALIZER.into());
        }
        pod
    }

    fn new_indexed_pod(&self, index: i32, [failures, ignored]: [i32; 2]) -> Write {
        let (name, mut pod) = (self.job.name(), self.new_pod());
        pod.set(&annotation(INDEX), index.to_string());
        pod.set(&format!("/metadata/labels/{}", INDEX.replace('/', "~1")), index.to_string());
        pod.set("/spec/hostname", format!("{name}-{index}"));
        if self.job.spec.backoff_limit_per_index.is_some() {
            pod.set(&annotation(INDEX_FAILURES[0]), failures.to_string());
            pod.set(&annotation(INDEX_FAILURES[1]), (ignored > 0).then(|| ignored.to_string()));
        }
        let field = json!({"apiVersion": "v1", "fieldPath": format!("metadata.labels['{INDEX}']")});
        let variable = json!({"name": "JOB_COMPLETION_INDEX", "valueFrom": {"fieldRef": field}});
        for list in ["/spec/initContainers", "/spec/containers"] {
            for container in pod.items_mut(list) {
                if !container.items("/env").iter().any(|present| present["name"] == variable["name"]) {
                    container.push("/env", variable.clone());
                }
            }
        }
        let suffix = format!("-{index}-");
        let stem = &name[..name.floor_char_boundary(MAX_PREFIX - suffix.len())];
        Write::generate(&self.job.key().sibling(PODS, &format!("{stem}{suffix}")), pod)
    }
}
