//! Services outside the cluster that reconcilers call, such as a cloud's API.

use std::any::Any;

use dyn_clone::DynClone;

use crate::object::Time;

/// A simulated service outside the cluster. Reconcilers reach it through
/// [`Context::call`](super::Context::call).
pub trait Outside: Clone + Send + Sync + 'static {
    /// What it is asked.
    type Request: 'static;
    /// What it answers.
    type Reply: 'static;

    /// Answers a request that is made at `now`.
    fn call(&mut self, request: Self::Request, now: Time) -> Self::Reply;

    /// The reply of a call that fails. Without one, the fault `outage` has no effect on it.
    fn failure(&self) -> Option<Self::Reply> {
        None
    }

    /// `reply` without the part of this number, modulo the number of parts. Without this, the fault
    /// `incomplete` has no effect on it.
    fn incomplete(&self, _reply: &Self::Reply, _part: u64) -> Option<Self::Reply> {
        None
    }

    /// What it holds for the cluster, in words that have no uid or generated name, such as
    /// `the load balancer of Service shop/web`. An exploration finds leaks by this.
    fn inventory(&self) -> Vec<String> {
        Vec::new()
    }
}

/// What a fault does to a call.
#[derive(Clone, Copy)]
pub(super) enum CallFault {
    Failure,
    /// The reply lacks this part.
    Missing(u64),
}

/// The calls of one reconcile.
#[derive(Clone, Copy, Default)]
pub(super) struct Calls {
    pub made: u64,
    pub fault: Option<CallFault>,
}

/// The registered services, told apart by the types of their calls.
#[derive(Clone, Default)]
pub(super) struct Services(Vec<Box<dyn Erased>>);

/// A call in progress. The service whose types fit takes the request and leaves the reply.
type Exchange<Request, Reply> = (Option<Request>, Option<(Reply, Option<CallFault>)>);

trait Erased: Any + DynClone + Send + Sync {
    fn answer(&mut self, exchange: &mut dyn Any, call_fault: Option<CallFault>, now: Time);
    fn listed_inventory(&self) -> Vec<String>;
}

dyn_clone::clone_trait_object!(Erased);

impl<S: Outside> Erased for S {
    fn answer(&mut self, exchange: &mut dyn Any, call_fault: Option<CallFault>, now: Time) {
        let Some((request, answer)) = exchange.downcast_mut::<Exchange<S::Request, S::Reply>>() else { return };
        let Some(request) = request.take() else { return };
        if let Some(failure) = matches!(call_fault, Some(CallFault::Failure)).then(|| self.failure()).flatten() {
            return *answer = Some((failure, call_fault));
        }
        let reply = self.call(request, now);
        let cut = if let Some(CallFault::Missing(part)) = call_fault { self.incomplete(&reply, part) } else { None };
        *answer = Some(cut.map_or((reply, None), |cut| (cut, call_fault)));
    }

    fn listed_inventory(&self) -> Vec<String> {
        self.inventory()
    }
}

impl Services {
    /// A later service takes the calls of an earlier one with the same types.
    pub fn add(&mut self, service: impl Outside) {
        self.0.insert(0, Box::new(service));
    }

    pub fn get_mut<S: Outside>(&mut self) -> Option<&mut S> {
        self.0.iter_mut().find_map(|service| (&mut **service as &mut dyn Any).downcast_mut())
    }

    pub fn inventory(&self) -> Vec<String> {
        self.0.iter().flat_map(|service| service.listed_inventory()).collect()
    }

    /// The reply, and the `call_fault` if it took effect.
    pub fn call<Request: 'static, Reply: 'static>(
        &mut self,
        request: Request,
        call_fault: Option<CallFault>,
        now: Time,
    ) -> Option<(Reply, Option<CallFault>)> {
        let mut exchange: Exchange<Request, Reply> = (Some(request), None);
        self.0.iter_mut().for_each(|service| service.answer(&mut exchange, call_fault, now));
        exchange.1
    }
}
