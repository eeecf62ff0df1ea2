//! Roles, ClusterRoles and their bindings.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::{Description, FieldErrors, NameFormat, Row, Rules, Written};
use crate::object::tree::Tree;
use crate::object::views::{Role, RoleBinding};
use crate::object::{Kind, Object};

const RULES: Rules = Rules { name_format: NameFormat::PathSegment, creates_on_update: true, ..Rules::PLAIN };

/// Whether `object` is one of the roles or bindings that a cluster comes with.
fn is_default(object: &Object) -> bool {
    object.labels().get("kubernetes.io/bootstrapping") == Some("rbac-defaults")
}

pub(super) struct Roles;

impl Description for Roles {
    fn rules(&self) -> Rules {
        RULES
    }

    fn validate(&self, Written { object: role, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        for (index, rule) in role.view::<Role>()?.rules.iter().enumerate() {
            let mut required = Vec::new();
            let paths = format_args!("rules[{index}].nonResourceURLs");
            if rule.paths.is_empty() {
                required.extend([("apiGroups", &rule.api_groups), ("resources", &rule.resources)]);
            } else if role.kind() == Kind::ROLE {
                errors.invalid(paths, &rule.paths, "namespaced rules cannot apply to non-resource URLs");
            } else if !rule.api_groups.is_empty() || !rule.resources.is_empty() {
                errors.invalid(
                    paths,
                    &rule.paths,
                    "rules cannot apply to both regular resources and non-resource URLs",
                );
            }
            for (name, _) in required.into_iter().filter(|(_, list)| list.is_empty()) {
                errors.required(format_args!("rules[{index}].{name}"));
            }
        }
        Ok(())
    }

    fn is_implicit(&self, role: &Object) -> bool {
        is_default(role)
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        row.created_at();
        Ok(())
    }
}

pub(super) struct Bindings;

impl Description for Bindings {
    fn rules(&self) -> Rules {
        RULES
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/roleRef/apiGroup", Kind::ROLE.group());
        for subject in tree.items_mut("/subjects").iter_mut().filter(|subject| subject["kind"] != "ServiceAccount") {
            subject.set_default("/apiGroup", Kind::ROLE.group());
        }
    }

    fn validate(&self, Written { object, tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let (binding, is_cluster_wide) = (object.view::<RoleBinding>()?, object.kind() == Kind::CLUSTER_ROLE_BINDING);
        errors.one_of("roleRef.apiGroup", tree.text("/roleRef/apiGroup"), &[Kind::ROLE.group()]);
        let role_kinds: &[&str] = if is_cluster_wide { &["ClusterRole"] } else { &["Role", "ClusterRole"] };
        errors.one_of("roleRef.kind", &binding.role_ref.kind, role_kinds);
        errors.name("roleRef.name", &binding.role_ref.name, NameFormat::PathSegment);
        for (index, subject) in binding.subjects.iter().enumerate() {
            errors.one_of(format_args!("subjects[{index}].kind"), &subject.kind, &["ServiceAccount", "User", "Group"]);
            if subject.name.is_empty() {
                errors.required(format_args!("subjects[{index}].name"));
            }
            if subject.kind == "ServiceAccount" && is_cluster_wide && subject.namespace.is_empty() {
                errors.required(format_args!("subjects[{index}].namespace"));
            }
        }
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        if tree["roleRef"] != was["roleRef"] {
            errors.invalid("roleRef", format_args!("{}", tree["roleRef"]), "cannot change roleRef");
        }
    }

    fn is_implicit(&self, binding: &Object) -> bool {
        is_default(binding)
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let binding = row.object.tree();
        let subjects = |kind: &str| {
            let name = |subject: &Value| match kind {
                "ServiceAccount" => format!("{}/{}", subject.text("/namespace"), subject.text("/name")),
                _ => subject.text("/name").into(),
            };
            let of_kind = binding.items("/subjects").iter().filter(|subject| subject["kind"] == kind);
            of_kind.map(name).collect::<Vec<_>>().join(", ")
        };
        row.cell("ROLE", format!("{}/{}", binding.text("/roleRef/kind"), binding.text("/roleRef/name"))).age();
        row.wide(|_| {
            [
                ("USERS", subjects("User")),
                ("GROUPS", subjects("Group")),
                ("SERVICEACCOUNTS", subjects("ServiceAccount")),
            ]
        });
        Ok(())
    }
}
