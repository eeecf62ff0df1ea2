//! `service-account`: gives each namespace the ServiceAccount `default`.

use std::time::Duration;

use serde_json::json;

use super::FAMILY;
use crate::api::Write;
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::DEFAULT_ACCOUNT;
use crate::object::{Key, Kind, Object};
use crate::store::Change;

#[derive(Clone, Default)]
pub(super) struct ServiceAccountController {
    /// Whether any default account has been seen. The API server makes its namespaces before the controller runs.
    has_started: bool,
}

impl Reconciler for ServiceAccountController {
    fn spec(&self) -> Spec {
        Spec::new("service-account")
            .family(FAMILY)
            .reads(Kind::NAMESPACE)
            // Without a list of the others, a driver's accounts would seem to be all that there are.
            .reads(Kind::SERVICE_ACCOUNT)
            .owns(Output::objects(Kind::SERVICE_ACCOUNT, is_default))
    }

    fn observe(&mut self, change: &Change, _view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        if key.kind() == Kind::NAMESPACE {
            queue.add(key.clone());
        } else if is_default(change.object()) {
            self.has_started = true;
            queue.extend(change.after().is_none().then(|| key.sibling(Kind::NAMESPACE, key.namespace())));
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let account = Key::new(key.cluster(), Kind::SERVICE_ACCOUNT, key.name(), DEFAULT_ACCOUNT);
        let is_active = cx.object(key)?.is_some_and(|namespace| !namespace.meta().is_terminating());
        let is_missing = is_active && cx.object(&account)?.is_none();
        let plan = Plan::none().and(is_missing.then(|| Write::create(&account, json!({}))));
        Ok(if self.has_started { plan } else { plan.within(Duration::MAX) })
    }
}

fn is_default(account: &Object) -> bool {
    account.name() == DEFAULT_ACCOUNT
}
