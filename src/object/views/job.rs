//! Jobs and CronJobs.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Condition, Conditions, nullable};
use crate::object::shared::Shared;
use crate::object::tree::Tree;
use crate::object::{Kind, Resource, Selector, Text, Time};

pub(crate) const JOBS: Resource<Job> = Resource::new(Kind::JOB);
pub(crate) const CRON_JOBS: Resource<CronJob> = Resource::new(Kind::CRON_JOB);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Job {
    pub spec: Shared<JobSpec>,
    #[serde(deserialize_with = "nullable")]
    pub status: JobStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct JobSpec {
    parallelism: Option<i32>,
    /// Without it the pods share a work queue, and the first success means that the queue is empty.
    pub completions: Option<i32>,
    completion_mode: Text,
    backoff_limit: Option<i32>,
    pub backoff_limit_per_index: Option<i32>,
    pub max_failed_indexes: Option<i32>,
    pub active_deadline_seconds: Option<i64>,
    pub ttl_seconds_after_finished: Option<i64>,
    pub pod_failure_policy: Option<Policy<FailureRule>>,
    pub success_policy: Option<Policy<SuccessRule>>,
    pod_replacement_policy: Text,
    managed_by: Text,
    pub suspend: bool,
    pub selector: Selector,
    pub template: Shared<Value>,
}

#[derive(Deserialize)]
pub(crate) struct Policy<Rule> {
    #[serde(default = "Vec::new", deserialize_with = "nullable", bound = "Rule: Deserialize<'de>")]
    pub rules: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct FailureRule {
    pub action: Text,
    pub on_exit_codes: Option<ExitCodes>,
    #[serde(deserialize_with = "nullable")]
    pub on_pod_conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ExitCodes {
    pub container_name: Option<Text>,
    pub operator: Text,
    #[serde(deserialize_with = "nullable")]
    pub values: Vec<i32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SuccessRule {
    pub succeeded_indexes: Option<Text>,
    pub succeeded_count: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct JobStatus {
    pub conditions: Conditions,
    pub start_time: Option<Time>,
    pub completion_time: Option<Time>,
    #[serde(skip_serializing_if = "is_zero")]
    pub active: i32,
    #[serde(skip_serializing_if = "is_zero")]
    pub succeeded: i32,
    #[serde(skip_serializing_if = "is_zero")]
    pub failed: i32,
    pub ready: Option<i32>,
    pub terminating: Option<i32>,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub completed_indexes: Text,
    pub failed_indexes: Option<Text>,
    pub uncounted_terminated_pods: Option<Uncounted>,
}

/// The uids of pods that have ended and are not in the counts yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Uncounted {
    #[serde(deserialize_with = "nullable")]
    pub succeeded: Vec<Text>,
    #[serde(deserialize_with = "nullable")]
    pub failed: Vec<Text>,
}

impl Uncounted {
    pub fn uids(&self) -> impl Iterator<Item = &Text> {
        self.succeeded.iter().chain(&self.failed)
    }
}

impl JobSpec {
    pub fn parallelism(&self) -> i32 {
        self.parallelism.unwrap_or(1)
    }

    pub fn backoff_limit(&self) -> i32 {
        self.backoff_limit.unwrap_or(6)
    }

    pub fn is_indexed(&self) -> bool {
        self.completion_mode == "Indexed"
    }

    pub fn restarts_containers(&self) -> bool {
        self.template.at("/spec/restartPolicy") == "OnFailure"
    }

    /// Whether a terminating pod keeps its place until it has stopped.
    pub fn replaces_only_failed_pods(&self) -> bool {
        self.pod_replacement_policy == "Failed" || self.pod_failure_policy.is_some()
    }

    /// Whether another program, such as Kueue, runs it.
    pub fn is_managed_elsewhere(&self) -> bool {
        !["", "kubernetes.io/job-controller"].contains(&self.managed_by.as_str())
    }
}

impl JobStatus {
    /// The condition `Complete` or `Failed`, once one of them holds.
    pub fn ending(&self) -> Option<&Condition> {
        self.conditions.0.iter().find(|it| it.holds() && ["Complete", "Failed"].contains(&it.r#type.as_str()))
    }

    pub fn is_finished(&self) -> bool {
        self.ending().is_some()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct CronJob {
    pub spec: Shared<CronJobSpec>,
    #[serde(deserialize_with = "nullable")]
    pub status: CronJobStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CronJobSpec {
    pub schedule: Text,
    pub time_zone: Option<Text>,
    pub starting_deadline_seconds: Option<i64>,
    pub concurrency_policy: Text,
    pub suspend: bool,
    pub successful_jobs_history_limit: Option<i32>,
    pub failed_jobs_history_limit: Option<i32>,
    pub job_template: Shared<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CronJobStatus {
    #[serde(deserialize_with = "nullable")]
    pub active: Vec<ActiveJob>,
    pub last_schedule_time: Option<Time>,
    pub last_successful_time: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ActiveJob {
    pub api_version: Text,
    pub kind: Text,
    pub namespace: Text,
    pub name: Text,
    pub uid: Text,
    pub resource_version: Text,
}

fn is_zero(count: &i32) -> bool {
    *count == 0
}
