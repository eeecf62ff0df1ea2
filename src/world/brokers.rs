//! The HTTP servers of service brokers.

use crate::engine::Outside;
use crate::error::{Error, Result};
use crate::object::{Map, Text, Time};
use crate::reconcilers::brokers::{CatalogReply, CatalogRequest};

/// What each broker answers, by `NAME` or `NAMESPACE/NAME`.
#[derive(Clone, Default)]
pub(crate) struct BrokerServers(Map<Text, CatalogReply>);

impl BrokerServers {
    /// Lets `broker` give `reply` from now on. A plain name stands for all brokers of that name.
    pub fn answer(&mut self, broker: &str, reply: CatalogReply) -> Result<()> {
        if broker.split('/').count() > 2 || broker.split('/').any(str::is_empty) {
            return Err(Error::new(format!("`{broker}` is not a broker's name")).help("write NAME or NAMESPACE/NAME"));
        }
        self.0.insert(broker.into(), reply);
        Ok(())
    }
}

impl Outside for BrokerServers {
    type Request = CatalogRequest;
    type Reply = Option<CatalogReply>;

    fn call(&mut self, CatalogRequest(broker): CatalogRequest, _now: Time) -> Option<CatalogReply> {
        let qualified = format!("{}/{}", broker.namespace(), broker.name());
        self.0.get(qualified.as_str()).or_else(|| self.0.get(broker.name())).cloned()
    }
}
