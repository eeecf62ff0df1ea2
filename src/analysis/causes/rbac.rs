//! Depending through RBAC: a writer on the roles that are bound to it.

use super::admission::between;
use super::suspects::{Suspects, Weight};
use super::{Diagnosis, Search};
use crate::analysis::past::Version;
use crate::analysis::spells::Spell;
use crate::api::rbac::User;
use crate::object::views::{Access, Role, RoleBinding};
use crate::object::{Key, Kind, Object, Set, Time, Typed};

/// What the API server says that a user may not do.
pub(crate) struct Denial<'a> {
    pub user: User,
    pub access: Access<'a>,
}

impl Search<'_> {
    pub(super) fn of_forbidden(&self, spell: &Spell) -> Diagnosis {
        let mut suspects = Suspects::new(self, Time::EPOCH, spell.from, &spell.trouble.message);
        self.suspect_admission(&mut suspects, &spell.workload);
        suspects.conclude()
    }

    /// Suspects the edits of the roles and bindings that had allowed what the message says is forbidden.
    pub(super) fn suspect_rbac(&self, suspects: &mut Suspects<'_>, refused: &Key) {
        let Some(denial) = Denial::in_message(suspects.message) else { return };
        let place = Key::new(refused.cluster(), Kind::ROLE, denial.access.namespace, "");
        let time = suspects.until;
        let role_of = |binding: &Object| binding.typed::<RoleBinding>().map_or_else(|_| place.clone(), Typed::role);
        let mut roles = Set::default();
        let mut is_anything_known = false;
        for kind in [Kind::ROLE_BINDING, Kind::CLUSTER_ROLE_BINDING] {
            let bindings = self.past.all_at(kind, &place, time, self.store);
            roles.extend(bindings.iter().filter(|it| denial.is_bound_by(it)).map(role_of));
            is_anything_known |= !bindings.is_empty();
            for key in self.past.edited(kind, &place) {
                let grants = |version: &Version| match version {
                    // If its role was edited too, that is judged on its own.
                    Version::Known(binding)
                        if denial.is_bound_by(binding)
                            && !self.past.edits(&role_of(binding)).iter().all(|it| it.is_creation()) =>
                    {
                        Some(true)
                    }
                    Version::Known(binding) if denial.is_bound_by(binding) => self
                        .past
                        .at(&role_of(binding), time, self.store)
                        .passes(Some(false), |role| denial.is_allowed_by(role))
                        .or(Some(true)),
                    Version::Unknown => Some(denial.is_named_by(key)),
                    _ => Some(false),
                };
                suspects.needs(key, &["subjects", "roleRef"], "it gave the permission", grants);
            }
        }
        if roles.is_empty() && self.past.all_at(Kind::ROLE_BINDING, &place, time, self.store).is_empty() {
            let edited = [Kind::ROLE, Kind::CLUSTER_ROLE].into_iter().flat_map(|kind| self.past.edited(kind, &place));
            roles.extend(edited.filter(|role| denial.is_named_by(role)).cloned());
        }
        for role in &roles {
            suspects.needs(role, &["rules"], "it gave the permission", |it| {
                it.passes(Some(false), |role| denial.is_allowed_by(role))
            });
        }
        if !is_anything_known && !suspects.any(Weight::Possible) {
            suspects
                .hide("the trace shows no role bindings; watch or audit the group rbac.authorization.k8s.io".into());
        }
    }
}

impl<'a> Denial<'a> {
    pub fn in_message(message: &'a str) -> Option<Self> {
        let access = Access {
            verb: between(message, "\" cannot ", " ")?,
            resource: between(message, " resource \"", "\"")?,
            group: between(message, "in API group \"", "\"")?,
            namespace: between(message, "in the namespace \"", "\"").unwrap_or_default(),
            ..Access::default()
        };
        // What is bound to every user, or to every ServiceAccount, says nothing about this one's own roles.
        let mut user = User::named(between(message, "User \"", "\"")?, Vec::new());
        user.groups.retain(|group| group.starts_with("system:serviceaccounts:"));
        Some(Self { user, access })
    }

    pub fn is_bound_by(&self, binding: &Object) -> bool {
        binding.typed().is_ok_and(|binding| self.user.subject_in(binding).is_some())
    }

    /// Where a binding is not shown, a role or binding is taken to be that of the ServiceAccount it is named after.
    pub fn is_named_by(&self, key: &Key) -> bool {
        let own = key.name().strip_prefix("system:controller:").map(|name| ("kube-system", name));
        self.user.account() == Some(own.unwrap_or((key.namespace(), key.name())))
    }

    pub fn is_allowed_by(&self, role: &Object) -> bool {
        role.view::<Role>().is_ok_and(|role| role.rules.iter().any(|rule| rule.allows_for_some_name(self.access)))
    }
}
