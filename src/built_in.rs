//! The registry that the command line starts from.

use crate::engine::Registry;
use crate::error::Result;
use crate::reconcilers::brokers::{BrokerController, CatalogReply};
use crate::world::BrokerServers;
use crate::{reconcilers, world};

impl Registry {
    /// Every built-in reconciler, and the simulated world.
    pub fn built_in() -> Self {
        world::register(reconcilers::register(Self::default())).all_built_in()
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
