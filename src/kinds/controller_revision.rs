//! ControllerRevisions.

use crate::error::Result;
use crate::kinds::common::columns::{NONE, number};
use crate::kinds::{Description, Row, Rules};
use crate::object::Kind;
use crate::object::tree::Tree;

pub(super) struct Revisions;

impl Description for Revisions {
    fn rules(&self) -> Rules {
        Rules::PLAIN
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let revision = row.object.tree();
        let controller = revision.items("/metadata/ownerReferences").iter().find(|owner| owner["controller"] == true);
        let controller = controller.map(|owner| {
            let kind = Kind::of(owner.text("/apiVersion"), owner.text("/kind"));
            format!("{}/{}", kind.qualify(&kind.name().to_lowercase()), owner.text("/name"))
        });
        row.cell("CONTROLLER", controller.unwrap_or(NONE.into()))
            .cell("REVISION", number(&revision, "/revision"))
            .age();
        Ok(())
    }
}
