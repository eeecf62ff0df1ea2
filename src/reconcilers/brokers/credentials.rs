//! The Secret with which a broker is called.

use serde::Deserialize;

use super::views::Broker;
use crate::engine::{Unknown, View};
use crate::object::{Key, Kind, Labels, Resource, Typed};

const SECRETS: Resource<Secret> = Resource::new(Kind::SECRET);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Secret {
    data: Labels,
    string_data: Labels,
}

/// Why the broker's credentials cannot be read. Few traces hold Secrets, so one that is unknown is
/// taken to be in order.
pub(super) fn problem(broker: Typed<'_, Broker>, view: &View<'_>) -> Option<String> {
    let auth = &broker.spec.auth_info;
    let basic = auth.basic.as_ref().map(|basic| (basic, &["username", "password"][..]));
    let (auth, needed) = basic.or(auth.bearer.as_ref().map(|bearer| (bearer, &["token"][..])))?;
    let namespace = match broker.key().namespace() {
        "" => &auth.secret_ref.namespace,
        own => own,
    };
    let key = Key::new(broker.key().cluster(), SECRETS, namespace, &auth.secret_ref.name);
    match view.get(SECRETS, &key) {
        Err(Unknown { .. }) => None,
        Ok(None) => Some(format!("secrets {:?} not found", key.name())),
        Ok(Some(secret)) => {
            let missing = needed.iter().find(|name| secret.data.get(name).or(secret.string_data.get(name)).is_none());
            missing.map(|name| format!("auth secret didn't contain {name}"))
        }
    }
}
