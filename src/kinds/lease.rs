//! Leases.

use crate::error::Result;
use crate::kinds::{Description, Row, Rules};
use crate::object::views::Lease;

pub(super) struct Leases;

impl Description for Leases {
    fn rules(&self) -> Rules {
        Rules::PLAIN
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        row.cell("HOLDER", row.object.view::<Lease>()?.spec.holder_identity.as_deref().unwrap_or_default()).age();
        Ok(())
    }
}
