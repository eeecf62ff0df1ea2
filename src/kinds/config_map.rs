//! ConfigMaps.

use crate::error::Result;
use crate::kinds::common::columns::{NONE, listed};
use crate::kinds::{Description, Row, Rules};
use crate::object::Object;
use crate::object::tree::Tree;
use crate::object::views::ROOT_CA;

pub(super) struct ConfigMaps;

impl Description for ConfigMaps {
    fn rules(&self) -> Rules {
        Rules::PLAIN
    }

    fn is_implicit(&self, map: &Object) -> bool {
        map.name() == ROOT_CA
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let tree = row.object.tree();
        let keys = |path| tree.at(path).as_object().into_iter().flat_map(serde_json::Map::keys);
        row.cell("DATA", keys("/data").chain(keys("/binaryData")).count());
        // The keys of Skupper's ConfigMap are the addresses of its service records.
        if row.object.name() == "skupper-services" {
            row.cell("ADDRESSES", listed(keys("/data"), 5, NONE));
        }
        row.age();
        Ok(())
    }
}
