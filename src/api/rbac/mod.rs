//! RBAC: what the roles and bindings of a store let a user do.

mod controllers;
mod user;

pub(crate) use controllers::account_of;
pub(crate) use user::User;

use crate::object::views::{Access, PolicyRule, Role, RoleBinding, Subject};
use crate::object::{Cluster, Key, Kind, Object, Set, Text, Typed};
use crate::store::{Index, Query, Store};

/// Files a binding under its namespace and the name of each subject, whatever the subject's kind.
const BY_SUBJECT: Index = Index::new("kreplay/subject", |binding| {
    let subjects = binding.view::<RoleBinding>().into_iter().flat_map(|view| &view.subjects);
    subjects.map(|subject| term(binding.key().namespace(), &subject.name)).collect()
});

fn term(namespace: &str, subject: &str) -> Text {
    [namespace, "/", subject].concat().into()
}

/// All that one user may do in one namespace or, if that is empty, in the cluster as a whole.
pub(crate) struct Permissions<'a> {
    grants: Vec<Grant<'a>>,
    /// The roles that are bound to the user, and do not exist.
    missing: Set<Key>,
}

struct Grant<'a> {
    binding: Typed<'a, RoleBinding>,
    subject: &'a Subject,
    rules: &'a [PolicyRule],
}

impl<'a> Permissions<'a> {
    pub fn of(user: &User, store: &'a Store, cluster: Cluster, namespace: &str) -> Self {
        let names = || {
            [&*user.name].into_iter().chain(user.account().map(|it| it.1)).chain(user.groups.iter().map(Text::as_str))
        };
        let mut permissions = Self { grants: Vec::new(), missing: Set::default() };
        for (kind, namespace) in [(Kind::CLUSTER_ROLE_BINDING, ""), (Kind::ROLE_BINDING, namespace)] {
            let filed = |name| store.select(cluster, kind, Query::Indexed(BY_SUBJECT, &term(namespace, name)));
            let mut bindings: Vec<&Object> = names().flat_map(filed).collect();
            bindings.sort_by_key(|binding| binding.key());
            bindings.dedup_by_key(|binding| binding.key());
            for binding in bindings.into_iter().filter_map(|binding| binding.typed().ok()) {
                let Some(subject) = user.subject_in(binding) else { continue };
                match store.get(&binding.role()).and_then(|role| role.view::<Role>().ok()) {
                    Some(role) => permissions.grants.push(Grant { binding, subject, rules: &role.rules }),
                    None => drop(permissions.missing.insert(binding.role())),
                }
            }
        }
        permissions
    }

    pub fn rules(&self) -> impl Iterator<Item = &'a PolicyRule> {
        self.grants.iter().flat_map(|grant| grant.rules)
    }

    pub fn allow(&self, access: Access<'_>) -> bool {
        self.rules().any(|rule| rule.allows(access))
    }

    /// The authorizer's words for the binding that allows `access`, if one does.
    #[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only `serve` answers reviews"))]
    pub fn reason_for(&self, access: Access<'_>) -> Option<String> {
        let Grant { binding, subject, .. } =
            self.grants.iter().find(|it| it.rules.iter().any(|it| it.allows(access)))?;
        let located = |name: &str, namespace: &str| [name, namespace].join("/").trim_end_matches('/').to_owned();
        let namespace = if subject.kind == "ServiceAccount" { user::namespace_of(subject, *binding) } else { "" };
        let (key, role) = (binding.key(), &binding.role_ref);
        let (binding, who) = (located(key.name(), key.namespace()), located(&subject.name, namespace));
        Some(format!(
            "allowed by {} {binding:?} of {} {:?} to {} {who:?}",
            key.kind(),
            role.kind,
            role.name,
            subject.kind
        ))
    }

    /// A line for each role that is bound and does not exist, which is often why something is denied.
    pub fn errors(&self) -> impl Iterator<Item = String> {
        let resource = |role: &Key| role.kind().qualify(&role.kind().name().to_lowercase());
        self.missing.iter().map(move |role| format!("{} {:?} not found", resource(role), role.name()))
    }
}
