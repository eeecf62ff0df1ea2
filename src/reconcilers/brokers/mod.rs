//! The `brokers` family: the service catalog's controllers for brokers, classes and plans.

mod broker;
mod catalog;
mod convert;
mod credentials;
mod names;
mod removal;
mod scope;
mod status;
mod sync;
mod views;

use std::time::Duration;

pub(crate) use broker::BrokerController;
pub(crate) use catalog::{CatalogReply, CatalogRequest};
use scope::{EntryType, Scope};

use crate::engine::{Registry, Spec};
use crate::object::Object;

/// How often the real controllers look at every object. Nothing else wakes them for the passing
/// of time, a Secret or an instance.
const RESYNC: Duration = Duration::from_secs(5 * 60);

pub(super) fn register(registry: Registry) -> Registry {
    registry
        .with(BrokerController::default())
        .with(removal::Remover(EntryType::Class))
        .with(removal::Remover(EntryType::Plan))
}

/// The spec of a controller of the service catalog. They are one program, so a mark of any of them
/// shows that all are installed.
fn catalog_controller(name: &'static str) -> Spec {
    Spec::new(name).family("brokers").marked_by(bears_mark)
}

fn bears_mark(object: &Object) -> bool {
    match Scope::of(object.kind()) {
        Some(scope) if scope.broker == object.kind() => {
            object.view::<views::Broker>().is_ok_and(|broker| !broker.status.conditions.0.is_empty())
        }
        scope => scope.is_some(),
    }
}
