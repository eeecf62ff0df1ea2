//! A cloud that hands out load balancers.

use std::net::Ipv4Addr;
use std::time::Duration;

use crate::engine::Outside;
use crate::object::views::Ingress;
use crate::object::{Key, Map, Text, Time};
use crate::reconcilers::services::load_balancer::{CloudReply, CloudRequest};

/// Addresses count up from here, in the range that RFC 2544 sets aside for tests.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);

#[derive(Clone, Default)]
pub(crate) struct Cloud {
    /// How long a new balancer takes to get its address.
    pub delay: Duration,
    /// Whether every call fails.
    pub is_down: bool,
    /// By the key and uid of their Service.
    balancers: Map<(Key, Text), Balancer>,
    issued: u32,
}

#[derive(Clone)]
struct Balancer {
    address: Ipv4Addr,
    ready_at: Time,
}

impl Outside for Cloud {
    type Request = CloudRequest;
    type Reply = CloudReply;

    fn call(&mut self, request: CloudRequest, now: Time) -> CloudReply {
        match request {
            _ if self.is_down => CloudReply::Failed,
            CloudRequest::Delete(service, uid) => {
                self.balancers.swap_remove(&(service, uid));
                CloudReply::Done(Vec::new())
            }
            CloudRequest::Ensure(service, uid) => {
                let balancer = self.balancers.entry((service, uid)).or_insert_with(|| {
                    let address = Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + self.issued);
                    self.issued += 1;
                    Balancer { address, ready_at: now + self.delay }
                });
                if now < balancer.ready_at {
                    return CloudReply::Pending(balancer.ready_at);
                }
                CloudReply::Done(vec![Ingress { ip: balancer.address.to_string().into(), ..Ingress::default() }])
            }
        }
    }

    fn failure(&self) -> Option<CloudReply> {
        Some(CloudReply::Failed)
    }

    fn inventory(&self) -> Vec<String> {
        self.balancers.keys().map(|(service, _)| format!("a load balancer for {service}")).collect()
    }
}
