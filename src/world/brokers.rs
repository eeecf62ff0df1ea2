//! The HTTP servers of service brokers.

use serde_json::Value;

use crate::engine::Outside;
use crate::error::{Error, Result};
use crate::object::tree::Tree;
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

    fn failure(&self) -> Option<Self::Reply> {
        Some(Some(CatalogReply::Failure("connection refused".into())))
    }

    /// A part is a service, or one of several plans.
    fn incomplete(&self, reply: &Self::Reply, part: u64) -> Option<Self::Reply> {
        let Some(CatalogReply::Body(body)) = reply.as_ref().filter(|reply| reply.is_catalog()) else { return None };
        let mut catalog: Value = serde_json::from_str(body).ok()?;
        let mut parts = Vec::new();
        for (index, service) in catalog.items("/services").iter().enumerate() {
            let plans = Some(service.items("/plans").len()).filter(|count| *count > 1).unwrap_or(0);
            parts.push(("/services".to_owned(), index));
            parts.extend((0..plans).map(|plan| (format!("/services/{index}/plans"), plan)));
        }
        let (list, index) = &parts[part.checked_rem(parts.len() as u64)? as usize];
        catalog.pointer_mut(list)?.as_array_mut()?.remove(*index);
        Some(Some(CatalogReply::Body(catalog.to_string().into())))
    }
}
