//! The defaults of workloads that kreplay does not reconcile, and of claims.
//!
//! Clients rely on them: a Go program that finds no `replicas` in a StatefulSet dereferences a nil pointer.

use serde_json::{Value, json};

use super::{Rules, pod};
use crate::api::{Refusal, Request};
use crate::object::tree::{Tree, annotation};

const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";

pub(super) struct StatefulSets;

impl Rules for StatefulSets {
    fn counts_generations(&self) -> bool {
        true
    }

    fn fill_defaults(&self, tree: &mut Value) {
        let spec = tree.entry("/spec");
        pod::fill_template_defaults(spec);
        spec.set_default("/replicas", 1);
        spec.set_default("/podManagementPolicy", "OrderedReady");
        spec.set_default("/revisionHistoryLimit", 10);
        spec.set_default("/persistentVolumeClaimRetentionPolicy/whenDeleted", "Retain");
        spec.set_default("/persistentVolumeClaimRetentionPolicy/whenScaled", "Retain");
        if spec.text("/updateStrategy/type").is_empty() || spec.at("/updateStrategy/rollingUpdate").is_object() {
            spec.set_default("/updateStrategy/type", "RollingUpdate");
            spec.set_default("/updateStrategy/rollingUpdate/partition", 0);
        }
        for claim in spec.items_mut("/volumeClaimTemplates") {
            claim.set("/apiVersion", "v1");
            claim.set("/kind", "PersistentVolumeClaim");
            Claims.fill_defaults(claim);
        }
        fill_counts(tree, &["replicas", "availableReplicas"]);
    }

    /// An empty name is written, but it is no default, and so has no owner.
    fn prepare(&self, _request: &Request<'_>, tree: &mut Value, _was: Option<&Value>) -> Result<(), Refusal> {
        tree.set_default("/spec/serviceName", "");
        Ok(())
    }
}

pub(super) struct DaemonSets;

impl Rules for DaemonSets {
    fn counts_generations(&self) -> bool {
        true
    }

    fn fill_defaults(&self, tree: &mut Value) {
        let spec = tree.entry("/spec");
        pod::fill_template_defaults(spec);
        spec.set_default("/revisionHistoryLimit", 10);
        spec.set_default("/updateStrategy/type", "RollingUpdate");
        if spec.at("/updateStrategy/type") == "RollingUpdate" {
            spec.set_default("/updateStrategy/rollingUpdate/maxSurge", 0);
            spec.set_default("/updateStrategy/rollingUpdate/maxUnavailable", 1);
        }
        tree.set_default(&annotation(TEMPLATE_GENERATION), "0");
        fill_counts(tree, &["currentNumberScheduled", "desiredNumberScheduled", "numberMisscheduled", "numberReady"]);
    }

    fn prepare(&self, _request: &Request<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        let (path, was) = (annotation(TEMPLATE_GENERATION), was.unwrap_or(&Value::Null));
        let is_new = tree.at("/spec/template") != was.at("/spec/template");
        let generation = was.text(&path).parse::<u64>().unwrap_or(0).saturating_add(is_new.into());
        tree.set(&path, generation.to_string());
        Ok(())
    }
}

pub(super) struct Jobs;

impl Rules for Jobs {
    fn counts_generations(&self) -> bool {
        true
    }

    fn fill_defaults(&self, tree: &mut Value) {
        let spec = tree.entry("/spec");
        pod::fill_template_defaults(spec);
        if spec["parallelism"].is_null() {
            spec.set_default("/completions", 1);
            spec.set("/parallelism", 1);
        }
        let retries = if spec["backoffLimitPerIndex"].is_null() { 6 } else { i32::MAX };
        spec.set_default("/backoffLimit", retries);
        let replaced = if spec["podFailurePolicy"].is_null() { "TerminatingOrFailed" } else { "Failed" };
        spec.set_default("/podReplacementPolicy", replaced);
        spec.set_default("/completionMode", "NonIndexed");
        spec.set_default("/manualSelector", false);
        spec.set_default("/suspend", false);
        tree.set_default("/status", json!({}));
    }

    /// A Job selects its pods by its own uid.
    fn prepare(&self, _request: &Request<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if was.is_none() && tree.at("/spec/manualSelector") != true {
            let [name, uid] = ["/metadata/name", "/metadata/uid"].map(|path| tree.at(path).clone());
            for prefix in ["", "batch.kubernetes.io~1"] {
                tree.set_default(&format!("/spec/template/metadata/labels/{prefix}job-name"), name.clone());
                tree.set_default(&format!("/spec/template/metadata/labels/{prefix}controller-uid"), uid.clone());
            }
            tree.set_default("/spec/selector/matchLabels/batch.kubernetes.io~1controller-uid", uid);
        }
        tree.set_default("/metadata/labels", tree.at("/spec/template/metadata/labels").clone());
        Ok(())
    }
}

pub(super) struct CronJobs;

impl Rules for CronJobs {
    fn counts_generations(&self) -> bool {
        true
    }

    fn fill_defaults(&self, tree: &mut Value) {
        let spec = tree.entry("/spec");
        pod::fill_template_defaults(spec.entry("/jobTemplate/spec"));
        spec.set_default("/jobTemplate/metadata", json!({}));
        spec.set_default("/concurrencyPolicy", "Allow");
        spec.set_default("/suspend", false);
        spec.set_default("/successfulJobsHistoryLimit", 3);
        spec.set_default("/failedJobsHistoryLimit", 1);
        tree.set_default("/status", json!({}));
    }
}

/// A claim gets no protecting finalizer, since nothing here would remove it.
pub(super) struct Claims;

impl Rules for Claims {
    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/spec/volumeMode", "Filesystem");
        tree.set_default("/status/phase", "Pending");
    }
}

/// These counts are written also when they are zero.
fn fill_counts(tree: &mut Value, counts: &[&str]) {
    counts.iter().for_each(|count| tree.set_default(&format!("/status/{count}"), 0));
}
