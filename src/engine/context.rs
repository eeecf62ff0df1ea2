//! What a reconcile can reach beside its view.

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::ops::Deref;

use super::faults::Cache;
use super::outside::{CallFault, Calls, Services};
use super::view::Obstacle;
use super::{Unknown, View};
use crate::api::SeededRandom;
use crate::error::Error;
use crate::object::{Key, Kind};
use crate::store::{ClusterVersion, Store};

/// A [`View`], to which it dereferences, and the few other things that a reconcile may use.
pub struct Context<'a> {
    pub(super) view: View<'a>,
    /// The store itself, which is ahead of the view if that lags.
    pub(super) store: &'a Store,
    pub(super) cache: Option<&'a Cache>,
    pub(super) seed: u64,
    /// `None` unless the reconciler drives, since a shadow must change nothing.
    pub(super) outside: Option<RefCell<&'a mut Services>>,
    /// What a fault does to its calls.
    pub(super) call_fault: Option<CallFault>,
    pub(super) calls: Cell<Calls>,
}

impl<'a> Context<'a> {
    /// A view that never lags, like a request to the API server in place of the cache.
    pub fn fresh(&self) -> View<'a> {
        View { store: self.store, ..self.view }
    }

    /// Goes on only if the views of `kinds` have caught up with the server, as a controller can tell by
    /// comparing resourceVersions. It is the guard to put before a write that cannot be taken back.
    ///
    /// # Errors
    /// If a view is behind. The key is tried again once it has moved.
    pub fn caught_up(&self, kinds: impl IntoIterator<Item = Kind>) -> Result<(), Unknown> {
        let Some(cache) = self.cache else { return Ok(()) };
        let is_behind = |kind: &Kind| self.clusters().any(|view| cache.is_behind((view.cluster(), *kind)));
        kinds.into_iter().find(is_behind).map_or(Ok(()), |kind| Err(Unknown(Obstacle::Uncovered(kind))))
    }

    /// Whether the plan is only held against what the real controller does. A shadow has to accept all that the real
    /// one may do, where a reconciler that drives picks one way.
    pub fn is_shadow(&self) -> bool {
        self.outside.is_none()
    }

    /// What has been seen of the version of Kubernetes that the cluster runs.
    pub fn cluster_version(&self) -> ClusterVersion {
        self.store.cluster_version(self.cluster())
    }

    /// A random number that depends only on the run's seed, `purpose` and `key`.
    pub fn random(&self, purpose: &str, key: &Key) -> u64 {
        SeededRandom::new(self.seed, purpose, key, 0).next()
    }

    /// As [`random`](Self::random), but a suffix like those of `generateName`.
    pub fn random_name(&self, purpose: &str, key: &Key, length: usize) -> String {
        SeededRandom::new(self.seed, purpose, key, 0).name(length)
    }

    /// Calls the [`Outside`](super::Outside) service that takes this `Request` and gives this `Reply`.
    ///
    /// # Errors
    /// If the reconciler only shadows, as a trace holds no replies. If no such service is registered, the run fails.
    pub fn call<Request: 'static, Reply: 'static>(&self, request: Request) -> Result<Reply, Unknown> {
        let outside = self.outside.as_ref().ok_or(Unknown(Obstacle::Unanswered))?;
        let Some((reply, fault)) = outside.borrow_mut().call(request, self.call_fault, self.now()) else {
            let error = Error::new(format!("`{}` called an outside service that is not registered", self.spec.name))
                .note(format!("none takes a `{}` and gives a `{}`", type_name::<Request>(), type_name::<Reply>()));
            self.usage.note_mistake(error.help("add it with `Registry::with_outside`"));
            return Err(Unknown(Obstacle::Unanswered));
        };
        self.calls.update(|calls| Calls { made: calls.made + 1, fault: calls.fault.or(fault) });
        Ok(reply)
    }
}

impl<'a> Deref for Context<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}
