//! ServiceAccounts.

use crate::error::Result;
use crate::kinds::{Description, Row, Rules};
use crate::object::Object;
use crate::object::tree::Tree;
use crate::object::views::DEFAULT_ACCOUNT;

pub(super) struct ServiceAccounts;

impl Description for ServiceAccounts {
    fn rules(&self) -> Rules {
        Rules::PLAIN
    }

    fn is_implicit(&self, account: &Object) -> bool {
        account.name() == DEFAULT_ACCOUNT
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        row.cell("SECRETS", row.object.tree().items("/secrets").len()).age();
        Ok(())
    }
}
