//! ServiceAccounts.

use crate::kinds::{Description, Rules};
use crate::object::Object;
use crate::object::views::DEFAULT_ACCOUNT;

pub(super) struct ServiceAccounts;

impl Description for ServiceAccounts {
    fn rules(&self) -> Rules {
        Rules::PLAIN
    }

    fn is_implicit(&self, account: &Object) -> bool {
        account.name() == DEFAULT_ACCOUNT
    }
}
