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
}

/// The registered services, told apart by the types of their calls.
#[derive(Clone, Default)]
pub(super) struct Services(Vec<Box<dyn Erased>>);

/// A call in progress. The service whose types fit takes the request and leaves the reply.
type Exchange<Request, Reply> = (Option<Request>, Option<Reply>);

trait Erased: Any + DynClone + Send + Sync {
    fn answer(&mut self, exchange: &mut dyn Any, now: Time);
}

dyn_clone::clone_trait_object!(Erased);

impl<S: Outside> Erased for S {
    fn answer(&mut self, exchange: &mut dyn Any, now: Time) {
        if let Some((request, reply)) = exchange.downcast_mut::<Exchange<S::Request, S::Reply>>()
            && let Some(request) = request.take()
        {
            *reply = Some(self.call(request, now));
        }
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

    pub fn call<Request: 'static, Reply: 'static>(&mut self, request: Request, now: Time) -> Option<Reply> {
        let mut exchange: Exchange<Request, Reply> = (Some(request), None);
        self.0.iter_mut().for_each(|service| service.answer(&mut exchange, now));
        exchange.1
    }
}
