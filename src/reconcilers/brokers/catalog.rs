//! Asking a broker for its catalog, and the Open Service Broker format of the reply.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::object::views::nullable;
use crate::object::{Key, Text};

/// `GET /v2/catalog`, sent to the broker with this key. Nobody may be there to reply.
pub(crate) struct CatalogRequest(pub Key);

#[derive(Clone)]
pub(crate) enum CatalogReply {
    Body(Text),
    /// The request failed, for this cause.
    Failure(Text),
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a catalog")]
pub(super) struct Catalog {
    #[serde(deserialize_with = "nullable")]
    pub services: Vec<Offering>,
}

/// As in Go, any field may be missing or null. Conversion says which are needed.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a service")]
pub(super) struct Offering {
    pub id: Option<Text>,
    pub name: Option<Text>,
    pub description: Option<String>,
    pub metadata: Option<Map<String, Value>>,
    pub tags: Option<Vec<Text>>,
    pub requires: Option<Vec<Text>>,
    pub bindable: Option<bool>,
    pub bindings_retrievable: Option<bool>,
    pub plan_updateable: Option<bool>,
    #[serde(deserialize_with = "nullable")]
    pub plans: Vec<OfferedPlan>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a plan")]
pub(super) struct OfferedPlan {
    pub id: Option<Text>,
    pub name: Option<Text>,
    pub description: Option<String>,
    pub metadata: Option<Map<String, Value>>,
    pub free: Option<bool>,
    pub bindable: Option<bool>,
    pub schemas: Value,
}

impl CatalogReply {
    pub fn is_catalog(&self) -> bool {
        self.decode().is_ok()
    }

    /// The catalog, or the cause of there being none.
    pub(super) fn decode(&self) -> Result<Catalog, String> {
        match self {
            Self::Failure(cause) => Err(cause.to_string()),
            // serde would take `[]` for a struct, and an empty catalog removes every entry.
            Self::Body(body) if !body.trim_start().starts_with('{') => Err("the reply is not a JSON object".into()),
            Self::Body(body) => serde_json::from_str(body).map_err(|error| format!("the reply is no catalog: {error}")),
        }
    }
}
