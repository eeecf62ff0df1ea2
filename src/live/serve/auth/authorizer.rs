//! Deciding by RBAC, in the real authorizer's words.

use crate::api::rbac::{Permissions, User};
use crate::live::serve::response::Status;
use crate::object::views::Access;
use crate::object::{Cluster, Key, Kind};
use crate::store::Store;
use crate::trace::Scope;

const RBAC_KINDS: [Kind; 4] = [Kind::CLUSTER_ROLE_BINDING, Kind::CLUSTER_ROLE, Kind::ROLE_BINDING, Kind::ROLE];

pub(super) struct Authorizer<'a> {
    store: &'a Store,
    cluster: Cluster,
}

pub(super) struct Decision {
    pub is_allowed: bool,
    /// Empty if there is nothing to add.
    pub reason: String,
}

impl<'a> Authorizer<'a> {
    pub fn new(store: &'a Store, cluster: Cluster) -> Self {
        Self { store, cluster }
    }

    pub fn permissions(&self, user: &User, namespace: &str) -> Permissions<'a> {
        Permissions::of(user, self.store, self.cluster, namespace)
    }

    /// Why a denial in `namespace` may be wrong.
    pub fn doubt(&self, namespace: &str) -> Option<String> {
        let is_covered = |kind: &Kind| match kind.built_in().is_some_and(|it| it.namespaced) {
            true => {
                namespace.is_empty() || self.store.covers(&Scope::kind(self.cluster, *kind).in_namespace(namespace))
            }
            false => self.store.covers(&Scope::kind(self.cluster, *kind)),
        };
        let lacking = RBAC_KINDS.into_iter().find(|kind| !is_covered(kind))?;
        Some(format!("the trace does not show all {}, so the real cluster may have allowed it", lacking.plural()))
    }

    pub fn decide(&self, user: &User, access: Access<'_>) -> Decision {
        if user.is_admin() || self.stands_in_for_default_roles(access) {
            return Decision { is_allowed: true, reason: String::new() };
        }
        let permissions = self.permissions(user, access.namespace);
        let errors: Vec<String> = permissions.errors().collect();
        let denial = || match &errors[..] {
            [] => String::new(),
            [only] => format!("RBAC: {only}"),
            several => format!("RBAC: [{}]", several.join(", ")),
        };
        match permissions.reason_for(access) {
            Some(reason) => Decision { is_allowed: true, reason: format!("RBAC: {reason}") },
            None => Decision { is_allowed: false, reason: self.doubt(access.namespace).unwrap_or_else(denial) },
        }
    }

    pub fn require(&self, user: &User, access: Access<'_>) -> Result<(), Status> {
        let Decision { is_allowed: false, reason } = self.decide(user, access) else { return Ok(()) };
        let Access { verb, group, resource, namespace, name, path } = access;
        let plural = resource.split('/').next().unwrap_or_default();
        let subject = [plural, group].join(".");
        let subject = match (subject.trim_end_matches('.'), name) {
            ("", _) => String::new(),
            (subject, "") => format!("{subject} is "),
            (subject, name) => format!("{subject} {name:?} is "),
        };
        let what = match (path, namespace) {
            ("", "") => format!("resource {resource:?} in API group {group:?} at the cluster scope"),
            ("", _) => format!("resource {resource:?} in API group {group:?} in the namespace {namespace:?}"),
            _ => format!("path {path:?}"),
        };
        let message = format!("{subject}forbidden: User {:?} cannot {verb} {what}: {reason}", user.name);
        Err(Status::new(403, "Forbidden", message.trim_end_matches(": ")))
    }

    /// Most traces lack the roles that let everyone use discovery and ask about themselves, and no client works without.
    fn stands_in_for_default_roles(&self, access: Access<'_>) -> bool {
        let root = access.path.split('/').nth(1).unwrap_or_default();
        let is_public = match access.verb {
            "get" => ["api", "apis", "openapi", "version", "healthz", "livez", "readyz"].contains(&root),
            "create" => {
                access.resource.starts_with("selfsubject")
                    && ["authentication.k8s.io", "authorization.k8s.io"].contains(&access.group)
            }
            _ => false,
        };
        let has = |kind| self.store.get(&Key::new(self.cluster, kind, "", "system:discovery")).is_some();
        is_public && !(has(Kind::CLUSTER_ROLE) && has(Kind::CLUSTER_ROLE_BINDING))
    }
}
