//! What a broker's status says after each result of a sync. The words are the real controller's.

use std::time::Duration;

use serde_json::json;

use super::scope::Scope;
use super::views::{Broker, BrokerStatus};
use crate::api::{Subresource, Write};
use crate::object::views::Condition;
use crate::object::{Time, Typed};

pub(super) const READY: &str = "Ready";
const FAILED: &str = "Failed";

/// How long fetches may fail before the broker is `Failed`.
const PATIENCE: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone)]
pub(super) enum SyncResult {
    Synced,
    NoCredentials(String),
    FetchFailed(String),
    SyncFailed(String),
    Deleted,
    DeleteFailed { reason: String, message: String },
}

impl SyncResult {
    /// Whether the sync is retried after a back-off.
    pub fn is_retried(&self, broker: &Broker, now: Time) -> bool {
        self.error_message().is_some() && !self.gives_up(broker, now)
    }

    /// What went wrong, if anything.
    pub fn error_message(&self) -> Option<&str> {
        match self {
            Self::Synced | Self::Deleted => None,
            Self::NoCredentials(cause) | Self::FetchFailed(cause) | Self::SyncFailed(cause) => Some(cause),
            Self::DeleteFailed { message, .. } => Some(message),
        }
    }

    /// The status write that reports this result, unless the status has it already.
    pub fn write(&self, scope: &Scope, broker: Typed<'_, Broker>, now: Time) -> Option<Write> {
        let status = self.status(scope, broker, now.whole_seconds());
        let state = status.conditions.0.last().map(|last| if last.holds() { &last.r#type } else { &last.reason });
        let fields = [
            ("/status/conditions", json!(status.conditions)),
            ("/status/lastConditionState", json!(state)),
            ("/status/reconciledGeneration", json!(status.reconciled_generation)),
            ("/status/operationStartTime", json!(status.operation_start_time)),
            ("/status/lastCatalogRetrievalTime", json!(status.last_catalog_retrieval_time)),
        ];
        (status != broker.status).then(|| Write::edit(broker.object(), fields).to(Subresource::Status))
    }

    fn gives_up(&self, broker: &Broker, now: Time) -> bool {
        matches!(self, Self::FetchFailed(_))
            && broker.status.operation_start_time.is_some_and(|start| now >= start + PATIENCE)
    }

    fn status(&self, scope: &Scope, broker: Typed<'_, Broker>, now: Time) -> BrokerStatus {
        let mut status = broker.status.clone();
        status.conditions.set(self.readiness(scope, now));
        match self {
            Self::Synced => {
                status.conditions.remove(FAILED);
                status.operation_start_time = None;
                status.reconciled_generation = broker.meta().generation;
                status.last_catalog_retrieval_time = Some(now);
            }
            Self::FetchFailed(_) if self.gives_up(&broker, now) => {
                let message = "Stopping reconciliation retries because too much time has elapsed";
                status
                    .conditions
                    .set(Condition::new(FAILED, true, now).because("ErrorReconciliationRetryTimeout", message));
                status.operation_start_time = None;
                status.reconciled_generation = broker.meta().generation;
            }
            Self::FetchFailed(_) => status.operation_start_time = status.operation_start_time.or(Some(now)),
            Self::SyncFailed(_) => status.operation_start_time = None,
            Self::NoCredentials(_) | Self::Deleted | Self::DeleteFailed { .. } => {}
        }
        status
    }

    fn readiness(&self, scope: &Scope, now: Time) -> Condition {
        let ready = Condition::new(READY, matches!(self, Self::Synced), now);
        let unfetched = |what, cause| format!("Error fetching catalog.Error getting broker {what}: {cause}");
        match self {
            Self::Synced => ready.because("FetchedCatalog", "Successfully fetched catalog entries from broker."),
            Self::NoCredentials(cause) => ready.because("ErrorFetchingCatalog", &unfetched("auth credentials", cause)),
            Self::FetchFailed(cause) => ready.because("ErrorFetchingCatalog", &unfetched("catalog", cause)),
            Self::SyncFailed(detail) => ready
                .because("ErrorSyncingCatalog", &format!("Error syncing catalog from ClusterServiceBroker.{detail}")),
            Self::Deleted => ready.because(scope.deleted_reason, "The broker was deleted successfully"),
            Self::DeleteFailed { reason, message } => {
                Condition { status: "Unknown".into(), ..ready.because(reason, message) }
            }
        }
    }
}
