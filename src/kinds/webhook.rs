//! Configurations of mutating and validating webhooks.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::reference::missing_backend;
use crate::kinds::{Description, Reference, Row, Trouble};
use crate::object::Object;
use crate::object::tree::Tree;
use crate::store::Store;

pub(super) struct Webhooks;

impl Description for Webhooks {
    fn troubles(&self, object: &Object, store: &Store) -> Option<Vec<Trouble>> {
        Some(missing_backend(object, store))
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        row.cell("WEBHOOKS", row.object.tree().items("/webhooks").len()).age();
        Ok(())
    }

    fn references(&self, object: &Object) -> Vec<Reference> {
        let configuration = object.tree();
        let services = configuration.items("/webhooks").iter().map(|webhook| webhook.at("/clientConfig/service"));
        let backend =
            |it: &Value| Reference::backend(object.key(), it.text("/namespace"), it.text("/name"), &it["port"]);
        services.filter_map(backend).collect()
    }
}
