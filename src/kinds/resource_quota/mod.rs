//! ResourceQuotas.

mod usage;

use serde_json::Value;
pub(crate) use usage::{Measured, share, written_off_at};

use crate::error::Result;
use crate::kinds::{Description, FieldErrors, NameFormat, Row, Rules, Written};
use crate::object::tree::Tree;
use crate::object::views::{QuotaSpec, ResourceQuota};
use crate::object::{Kind, Text};

const SCOPES: [&str; 7] = [
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "PriorityClass",
    "CrossNamespacePodAffinity",
    "VolumeAttributesClass",
];

pub(super) struct ResourceQuotas;

impl Description for ResourceQuotas {
    fn rules(&self) -> Rules {
        Rules { counts_generations: false, ..Rules::OMIT_EMPTY }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        ["/spec", "/status"].into_iter().for_each(|path| tree.set_default(path, serde_json::Map::new()));
    }

    fn validate(&self, Written { object, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let spec = &object.view::<ResourceQuota>()?.spec;
        for (resource, amount) in &spec.hard {
            let field = format_args!("spec.hard[{resource}]");
            errors.name(field, resource, NameFormat::Qualified);
            if !resource.contains('/') && Measured::by(resource).is_none() {
                errors.invalid(field, resource, "must be a standard resource for quota");
            }
            if amount.nanos < 0 {
                errors.invalid(field, amount.to_string(), "must be greater than or equal to 0");
            }
        }
        validate_scopes("spec.scopes", spec.scopes.iter().collect(), spec, errors);
        let selected = spec.scope_selector.match_expressions.iter().map(|requirement| &requirement.scope_name);
        validate_scopes("spec.scopeSelector.matchExpressions", selected.collect(), spec, errors);
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        let [scopes, before] = [tree, was].map(|quota| quota.items("/spec/scopes"));
        if scopes.len() != before.len() || !scopes.iter().all(|scope| before.contains(scope)) {
            errors.immutable("spec.scopes", Vec::from_iter(scopes.iter().map(|scope| scope.text(""))));
        }
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let status = &row.object.view::<ResourceQuota>()?.status;
        let listed = |of_limits: bool| {
            let resources = status.hard.iter().filter(|(resource, _)| resource.starts_with("limits.") == of_limits);
            let used = |resource| status.used.get(resource).copied().unwrap_or_default();
            Vec::from_iter(resources.map(|(resource, hard)| format!("{resource}: {}/{hard}", used(resource))))
                .join(", ")
        };
        row.cell("REQUEST", listed(false)).cell("LIMIT", listed(true)).age();
        Ok(())
    }
}

fn validate_scopes(field: &str, scopes: Vec<&Text>, spec: &QuotaSpec, errors: &mut FieldErrors) {
    let fits = |scope: &str, resource: &str| match scope {
        _ if resource.contains('/') => true,
        "BestEffort" => resource == "pods",
        "VolumeAttributesClass" => Measured::by(resource) == Some(Measured::BuiltIn(Kind::PERSISTENT_VOLUME_CLAIM)),
        _ => ["pods", "cpu", "memory"].contains(&resource.rsplit('.').next().unwrap_or_default()),
    };
    if scopes.iter().any(|scope| !SCOPES.contains(&scope.as_str())) {
        return errors.invalid(field, &scopes, "unsupported scope");
    }
    let distinct: Vec<&str> = SCOPES.into_iter().filter(|known| scopes.iter().any(|scope| scope == known)).collect();
    if distinct.iter().any(|scope| spec.hard.keys().any(|resource| !fits(scope, resource))) {
        errors.invalid(field, &scopes, "unsupported scope applied to resource");
    }
    if distinct.iter().any(|scope| scope.strip_prefix("Not").is_some_and(|opposite| distinct.contains(&opposite))) {
        errors.invalid(field, &scopes, "conflicting scopes");
    }
}
