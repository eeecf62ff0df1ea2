//! Roles, ClusterRoles and their bindings.

use crate::kinds::{Description, NameFormat, Rules};

pub(super) struct Rbac;

impl Description for Rbac {
    fn rules(&self) -> Rules {
        Rules { name_format: NameFormat::PathSegment, ..Rules::PLAIN }
    }
}
