//! StorageClasses.

use serde_json::Value;

use crate::kinds::{Description, Rules};
use crate::object::tree::Tree;

pub(super) struct StorageClasses;

impl Description for StorageClasses {
    fn rules(&self) -> Rules {
        Rules { counts_generations: false, ..Rules::OMIT_EMPTY }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/reclaimPolicy", "Delete");
        tree.set_default("/volumeBindingMode", "Immediate");
    }
}
