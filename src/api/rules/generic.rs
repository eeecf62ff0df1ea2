//! Kinds without rules of their own. Their content is stored as it is sent.

use serde_json::Value;

use super::Rules;
use crate::api::normalize::prune;
use crate::api::validation::NameFormat;
use crate::object::tree::Tree;
use crate::object::{Key, Kind};
use crate::store::Store;

struct Generic {
    has_status: bool,
    counts_generations: bool,
    name_format: NameFormat,
}

const WITH_STATUS: Generic = Generic { has_status: true, counts_generations: true, name_format: NameFormat::Subdomain };
const WITHOUT_STATUS: Generic = Generic { has_status: false, ..WITH_STATUS };
const PLAIN: Generic = Generic { counts_generations: false, ..WITHOUT_STATUS };
const RBAC: Generic = Generic { name_format: NameFormat::PathSegment, ..PLAIN };

pub(super) fn of(key: &Key, store: &Store) -> &'static dyn Rules {
    match key.kind() {
        Kind::CONFIG_MAP | Kind::SERVICE_ACCOUNT | Kind::LEASE | Kind::EVENT => &PLAIN,
        kind if kind.group() == "rbac.authorization.k8s.io" => &RBAC,
        _ if is_defined_without_status(key, store) => &WITHOUT_STATUS,
        _ => &WITH_STATUS,
    }
}

/// Traces seldom hold definitions, so a kind without one is taken to have a status, as most do.
fn is_defined_without_status(key: &Key, store: &Store) -> bool {
    store.definition(key.cluster(), key.kind()).is_some_and(|definition| {
        definition.items("/spec/versions").iter().all(|version| version.at("/subresources/status").is_null())
    })
}

impl Rules for Generic {
    fn name_format(&self) -> NameFormat {
        self.name_format
    }

    fn has_status(&self) -> bool {
        self.has_status
    }

    fn counts_generations(&self) -> bool {
        self.counts_generations
    }

    fn normalize(&self, tree: &mut Value) {
        prune(tree.entry("/metadata"));
    }
}
