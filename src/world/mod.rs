//! Stand-ins for what surrounds the controllers: a scheduler, kubelets, a cloud and service brokers.
//!
//! They are reconcilers like any other. What steers them is kept in annotations, so it is part of
//! a run's trace and survives a restart.

mod brokers;
mod cloud;
mod containers;
mod kubelet;
pub(crate) mod nodes;
mod scheduler;

pub(crate) use brokers::BrokerServers;
pub(crate) use cloud::Cloud;
pub(crate) use containers::{BEHAVIOUR_ANNOTATION, set_readiness};
pub(crate) use nodes::SILENT_ANNOTATION;

use crate::engine::Registry;
use crate::error::Result;
use crate::reconcilers;
use crate::reconcilers::brokers::{BrokerController, CatalogReply};

const FAMILY: &str = "world";

impl Registry {
    /// Every built-in reconciler, and the simulated world.
    pub fn built_in() -> Self {
        reconcilers::register(Self::default())
            .with(scheduler::Scheduler::default())
            .with(kubelet::Kubelet)
            .with_outside(Cloud::default())
            .with_outside(BrokerServers::default())
    }

    /// Lets service brokers answer with these catalogs, and makes `broker` drive.
    ///
    /// Each is a broker's `NAME` or `NAMESPACE/NAME`, and the body of its reply. A malformed body is
    /// no error here: it shows in the broker's `Ready` condition. `broker` starts anew, so call this
    /// before [`Registry::only`] and [`Registry::set`].
    ///
    /// # Errors
    /// If a name has neither form.
    pub fn with_catalogs<N: AsRef<str>, B: AsRef<str>>(
        self,
        catalogs: impl IntoIterator<Item = (N, B)>,
    ) -> Result<Self> {
        let mut servers = BrokerServers::default();
        for (broker, body) in catalogs {
            servers.answer(broker.as_ref(), CatalogReply::Body(body.as_ref().into()))?;
        }
        self.with(BrokerController::with_catalogs()).with_outside(servers).drive(&[BrokerController::NAME])
    }
}
