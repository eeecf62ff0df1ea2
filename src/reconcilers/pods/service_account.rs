//! `service-account`: gives each namespace the ServiceAccount `default`.

use std::time::Duration;

use serde_json::json;

use super::FAMILY;
use crate::api::Write;
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Spec, Unknown, View};
use crate::object::views::DEFAULT_ACCOUNT;
use crate::object::{Key, Kind, Object, Set, Text};
use crate::store::Change;

#[derive(Clone, Default)]
pub(super) struct ServiceAccountController {
    /// Whether any default account has been seen. The API server makes its namespaces before the controller runs.
    has_started: bool,
    /// The namespaces in which anything has been seen. The others may not have been watched.
    non_empty: Set<Text>,
}

impl Reconciler for ServiceAccountController {
    fn spec(&self) -> Spec {
        Spec::new("service-account")
            .family(FAMILY)
            .reads(Kind::NAMESPACE)
            // Without a list of the others, a driver's accounts would seem to be all that there are.
            .reads(Kind::SERVICE_ACCOUNT)
            .reads_everything()
            .owns(Output::objects(Kind::SERVICE_ACCOUNT, is_default))
    }

    fn observe(&mut self, change: &Change, _view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        let is_account = key.kind() == Kind::SERVICE_ACCOUNT && is_default(change.object());
        let is_first =
            change.before().is_none() && !key.namespace().is_empty() && self.non_empty.insert(key.namespace().into());
        self.has_started |= is_account;
        if key.kind() == Kind::NAMESPACE {
            queue.add(key.clone());
            if change.after().is_none() {
                self.non_empty.swap_remove(key.name());
            }
        } else if is_first || (is_account && change.after().is_none()) {
            queue.add(key.sibling(Kind::NAMESPACE, key.namespace()));
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let account = Key::new(key.cluster(), Kind::SERVICE_ACCOUNT, key.name(), DEFAULT_ACCOUNT);
        let is_active = cx.object(key)?.is_some_and(|namespace| !namespace.meta().is_terminating());
        let is_missing = is_active && cx.object(&account)?.is_none();
        let plan = Plan::none().and(is_missing.then(|| Write::create(&account, json!({}))));
        Ok(if self.has_started && self.non_empty.contains(key.name()) { plan } else { plan.within(Duration::MAX) })
    }
}

fn is_default(account: &Object) -> bool {
    account.name() == DEFAULT_ACCOUNT
}
