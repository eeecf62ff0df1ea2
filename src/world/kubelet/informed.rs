//! Knowing what containers do from their spec and their configuration, in place of annotations.

use std::sync::Arc;

use super::behaviour::Behaviour;
use super::inputs::Configuration;
use crate::engine::{Queue, View};
use crate::kinds::pod_references;
use crate::object::views::{Container, PODS, Pod};
use crate::object::{Time, Typed};
use crate::store::{Change, Index, Query};

const BY_REFERENCE: Index = Index::new("kreplay/reference", |pod| {
    let references = pod_references(pod.key(), &pod.value_at("/spec").unwrap_or_default());
    references.iter().map(|reference| reference.target.to_string().into()).collect()
});

/// Knows what some containers do. It is asked again after every change to a pod or to its configuration.
pub(crate) trait Knowledge: Send + Sync {
    fn predict(
        &self,
        pod: Typed<'_, Pod>,
        container: &Container,
        configuration: &Configuration,
        now: Time,
    ) -> Option<Prediction>;
}

pub(crate) struct Prediction {
    pub behaviour: Behaviour,
    /// What its readiness probe says now. `None` leaves that as it is.
    pub is_ready: Option<bool>,
    /// When to ask again.
    pub changes_at: Option<Time>,
}

#[derive(Clone)]
pub(super) struct Informant {
    pub knowledge: Arc<dyn Knowledge>,
    pub configuration: Configuration,
}

impl From<Behaviour> for Prediction {
    fn from(behaviour: Behaviour) -> Self {
        Self { behaviour, is_ready: None, changes_at: None }
    }
}

impl Informant {
    pub fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        if self.configuration.see(change, view.now()) {
            let users = view.seen(PODS, Query::Indexed(BY_REFERENCE, &change.key().to_string()));
            queue.extend(users.into_iter().map(|pod| pod.key().clone()));
        }
    }
}
