//! Who makes a request.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::object::views::{RoleBinding, Subject};
use crate::object::{Text, Typed};

const ACCOUNT_PREFIX: &str = "system:serviceaccount:";
const AUTHENTICATED: &str = "system:authenticated";
const UNAUTHENTICATED: &str = "system:unauthenticated";

/// The group that is never asked for its permissions.
const MASTERS: &str = "system:masters";

/// It serializes as a `UserInfo`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct User {
    #[serde(rename = "username")]
    pub name: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub uid: Text,
    pub groups: Vec<Text>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extra: BTreeMap<Text, Vec<Text>>,
}

impl User {
    /// Whoever runs a scenario, or holds the server's own token.
    pub fn admin() -> Self {
        Self::named("admin", vec![MASTERS.into()])
    }

    pub fn service_account(namespace: &str, name: &str) -> Self {
        Self::named(&format!("{ACCOUNT_PREFIX}{namespace}:{name}"), Vec::new())
    }

    /// The user of `--as` and `--as-group`. A ServiceAccount that is given no `groups` has its usual ones.
    pub fn named(name: &str, groups: Vec<Text>) -> Self {
        let mut user = Self { name: name.into(), groups, ..Self::default() };
        if let Some((namespace, _)) = user.account().filter(|_| user.groups.is_empty()) {
            user.groups = vec!["system:serviceaccounts".into(), format!("system:serviceaccounts:{namespace}").into()];
        }
        if !user.is_in(AUTHENTICATED) && !user.is_in(UNAUTHENTICATED) {
            user.groups.push(if name == "system:anonymous" { UNAUTHENTICATED } else { AUTHENTICATED }.into());
        }
        user
    }

    /// The namespace and the name, if it is a ServiceAccount.
    pub fn account(&self) -> Option<(&str, &str)> {
        self.name.strip_prefix(ACCOUNT_PREFIX)?.split_once(':')
    }

    pub fn is_admin(&self) -> bool {
        self.is_in(MASTERS)
    }

    /// The subject through which `binding` applies to this user.
    pub fn subject_in<'a>(&self, binding: Typed<'a, RoleBinding>) -> Option<&'a Subject> {
        binding.view().subjects.iter().find(|subject| match subject.kind.as_str() {
            "User" => subject.name == self.name,
            "Group" => self.is_in(&subject.name),
            _ => self.account() == Some((namespace_of(subject, binding), &subject.name)),
        })
    }

    fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }
}

/// A ServiceAccount that is named without a namespace is in that of the binding.
pub(super) fn namespace_of<'a>(subject: &'a Subject, binding: Typed<'a, RoleBinding>) -> &'a str {
    if subject.namespace.is_empty() { binding.key().namespace() } else { &subject.namespace }
}
