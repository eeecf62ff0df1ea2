//! ConfigMaps.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::columns::{NONE, listed};
use crate::kinds::common::data;
use crate::kinds::{Description, FieldErrors, Row, Rules, Written};
use crate::object::tree::Tree;
use crate::object::views::ROOT_CA;
use crate::object::{Object, Place};

pub(super) struct ConfigMaps;

impl Description for ConfigMaps {
    fn rules(&self) -> Rules {
        Rules::PLAIN
    }

    fn validate(&self, Written { tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let map = Place::root(tree);
        let (texts, binaries) = (map.get("data"), map.get("binaryData"));
        if data::validate_entries(texts, false, errors) + data::validate_entries(binaries, true, errors)
            > data::MAX_BYTES
        {
            errors.too_long("[]", data::MAX_BYTES);
        }
        for (key, text) in texts.entries().filter(|(key, _)| binaries.key(key).is_set()) {
            errors.invalid(text, key, "duplicate of key present in binaryData");
        }
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        data::validate_frozen(tree, was, errors);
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
