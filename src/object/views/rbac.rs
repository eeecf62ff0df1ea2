//! Roles, their bindings, and what a rule allows.

use serde::{Deserialize, Serialize};

use super::nullable;
use crate::object::{Key, Kind, Selector, Text, Typed};

/// The ServiceAccount that every namespace has.
pub(crate) const DEFAULT_ACCOUNT: &str = "default";

/// The ConfigMap in every namespace that has the API server's certificate.
pub(crate) const ROOT_CA: &str = "kube-root-ca.crt";

/// How the name of the volume with a pod's token begins.
pub(crate) const TOKEN_VOLUME_PREFIX: &str = "kube-api-access-";

/// What someone asks to do: `verb` on objects or, if there is a `path`, on that. A part that does not apply is empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct Access<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    /// With its subresource, as in `pods/log`.
    pub resource: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    pub path: &'a str,
}

/// A view of a Role or a ClusterRole.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Role {
    #[serde(deserialize_with = "nullable")]
    pub rules: Vec<PolicyRule>,
    pub aggregation_rule: Option<AggregationRule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct AggregationRule {
    pub cluster_role_selectors: Vec<Selector>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PolicyRule {
    #[serde(deserialize_with = "nullable")]
    pub verbs: Vec<Text>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub api_groups: Vec<Text>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<Text>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub resource_names: Vec<Text>,
    #[serde(rename = "nonResourceURLs", deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<Text>,
}

impl PolicyRule {
    pub fn allows(&self, access: Access<'_>) -> bool {
        let is_named = self.resource_names.is_empty() || self.resource_names.iter().any(|name| name == access.name);
        self.allows_for_some_name(access) && (is_named || !access.path.is_empty())
    }

    pub fn allows_for_some_name(&self, access: Access<'_>) -> bool {
        let has = |list: &[Text], wanted: &str| list.iter().any(|it| it == "*" || it == wanted);
        let is_path =
            |it: &Text| it.strip_suffix('*').map_or(it == access.path, |start| access.path.starts_with(start));
        let subresource = access.resource.split_once('/').map(|(_, subresource)| subresource);
        let is_subresource = |it: &Text| subresource.is_some() && it.strip_prefix("*/") == subresource;
        has(&self.verbs, access.verb)
            && if access.path.is_empty() {
                has(&self.api_groups, access.group)
                    && (has(&self.resources, access.resource) || self.resources.iter().any(is_subresource))
            } else {
                self.paths.iter().any(is_path)
            }
    }
}

/// A view of a RoleBinding or a ClusterRoleBinding.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RoleBinding {
    pub role_ref: Subject,
    #[serde(deserialize_with = "nullable")]
    pub subjects: Vec<Subject>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Subject {
    pub kind: Text,
    pub name: Text,
    pub namespace: Text,
}

impl Typed<'_, RoleBinding> {
    pub(crate) fn role(self) -> Key {
        let kind = if self.role_ref.kind == "Role" { Kind::ROLE } else { Kind::CLUSTER_ROLE };
        self.key().sibling(kind, &self.role_ref.name)
    }
}
