//! What a reconcile can reach beside its view.

use std::cell::RefCell;
use std::ops::Deref;

use super::outside::Services;
use super::view::Cause;
use super::{Unknown, View};
use crate::api::Draws;
use crate::object::Key;
use crate::store::Store;

/// A [`View`], to which it dereferences, and the few other things that a reconcile may use.
pub struct Context<'a> {
    pub(super) view: View<'a>,
    /// The store itself, which is ahead of the view if that lags.
    pub(super) store: &'a Store,
    pub(super) seed: u64,
    /// `None` unless the reconciler drives: a shadow must leave no trace in the world.
    pub(super) outside: Option<RefCell<&'a mut Services>>,
}

impl<'a> Context<'a> {
    /// A view that never lags, like a request to the API server in place of the cache.
    pub fn fresh(&self) -> View<'a> {
        View { store: self.store, ..self.view }
    }

    /// A random number that depends only on the run's seed, `purpose` and `key`.
    pub fn random(&self, purpose: &str, key: &Key) -> u64 {
        Draws::new(self.seed, purpose, key, 0).next()
    }

    /// As [`random`](Self::random), but characters such as end a generated name.
    pub fn random_name(&self, purpose: &str, key: &Key, length: usize) -> String {
        Draws::new(self.seed, purpose, key, 0).name(length)
    }

    /// Calls the [`Outside`](super::Outside) service that takes this `Request` and gives this `Reply`.
    ///
    /// # Errors
    /// If none is registered, or the reconciler only shadows: a trace holds no replies.
    pub fn call<Request: 'static, Reply: 'static>(&self, request: Request) -> Result<Reply, Unknown> {
        let reply = self.outside.as_ref().and_then(|outside| outside.borrow_mut().call(request, self.now()));
        reply.ok_or(Unknown(Cause::Unanswered))
    }
}

impl<'a> Deref for Context<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}
