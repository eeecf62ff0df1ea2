//! ServiceAccounts.

use crate::kinds::{Description, Rules};

pub(super) struct ServiceAccounts;

impl Description for ServiceAccounts {
    fn rules(&self) -> Rules {
        Rules::PLAIN
    }
}
