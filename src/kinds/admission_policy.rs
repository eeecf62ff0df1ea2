//! ValidatingAdmissionPolicies and their bindings.

use serde_json::{Map, Value};

use crate::error::Result;
use crate::expression::Expression;
use crate::kinds::common::columns::{UNSET, selector, text_or};
use crate::kinds::{Description, FieldErrors, Row, Rules, Written};
use crate::object::tree::Tree;

pub(super) struct Policies;

impl Description for Policies {
    fn rules(&self) -> Rules {
        Rules::OMIT_EMPTY
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/status", Map::new());
        tree.set_default("/spec/failurePolicy", "Fail");
        tree.pointer_mut("/spec/matchConstraints").into_iter().for_each(fill_criteria_defaults);
    }

    fn validate(&self, Written { tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let spec = &tree["spec"];
        errors.one_of("spec.failurePolicy", spec.text("/failurePolicy"), &["Fail", "Ignore"]);
        if spec["matchConstraints"].is_null() {
            errors.required("spec.matchConstraints");
        } else if spec.items("/matchConstraints/resourceRules").is_empty() {
            errors.required("spec.matchConstraints.resourceRules");
        }
        if spec.items("/validations").is_empty() && spec.items("/auditAnnotations").is_empty() {
            errors.required("spec.validations");
        }
        for list in ["matchConditions", "variables", "validations"] {
            for (index, entry) in spec[list].items("").iter().enumerate() {
                validate_entry(&format!("spec.{list}[{index}]"), entry, errors);
            }
        }
        Ok(())
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let spec = row.object.tree().remove("/spec");
        let parameter =
            spec.get("paramKind").map(|kind| format!("{}/{}", kind.text("/apiVersion"), kind.text("/kind")));
        row.cell("VALIDATIONS", spec.items("/validations").len())
            .cell("PARAMKIND", parameter.unwrap_or(UNSET.into()))
            .age();
        Ok(())
    }
}

fn validate_entry(field: &str, entry: &Value, errors: &mut FieldErrors) {
    if entry.text("/expression").trim().is_empty() {
        errors.required(format_args!("{field}.expression"));
    }
    for name in ["expression", "messageExpression"] {
        if let Some(source) = entry[name].as_str().filter(|source| !source.trim().is_empty())
            && let Err(error) = Expression::compile(source)
        {
            errors.invalid(format_args!("{field}.{name}"), source, &format!("compilation failed: {error}"));
        }
    }
    if let Some(reason) = entry["reason"].as_str() {
        errors.one_of(format_args!("{field}.reason"), reason, &["Forbidden", "Invalid", "RequestEntityTooLarge"]);
    }
}

pub(super) struct Bindings;

impl Description for Bindings {
    fn rules(&self) -> Rules {
        Rules::OMIT_EMPTY
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.pointer_mut("/spec/matchResources").into_iter().for_each(fill_criteria_defaults);
    }

    fn validate(&self, Written { tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let (spec, actions) = (&tree["spec"], tree.items("/spec/validationActions"));
        if spec.text("/policyName").is_empty() {
            errors.required("spec.policyName");
        }
        if actions.is_empty() {
            errors.required("spec.validationActions");
        }
        for (index, action) in actions.iter().enumerate() {
            errors.one_of(format_args!("spec.validationActions[{index}]"), action.text(""), &["Audit", "Deny", "Warn"]);
        }
        if ["Deny", "Warn"].iter().all(|wanted| actions.iter().any(|action| action == wanted)) {
            errors.invalid("spec.validationActions", ["Deny", "Warn"], "must not contain both Deny and Warn");
        }
        if let Some(reference) = spec.get("paramRef") {
            if reference["name"].is_null() == reference["selector"].is_null() {
                errors.forbidden("spec.paramRef", "exactly one of name and selector must be given");
            }
            let action = reference.text("/parameterNotFoundAction");
            errors.one_of("spec.paramRef.parameterNotFoundAction", action, &["Allow", "Deny"]);
        }
        Ok(())
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let spec = row.object.tree().remove("/spec");
        let parameter = spec.get("paramRef").map(|reference| match reference.text("/name") {
            "" => selector(reference).1,
            name => format!("{}/{name}", text_or(reference, "/namespace", "*")),
        });
        row.cell("POLICYNAME", spec.text("/policyName")).cell("PARAMREF", parameter.unwrap_or(UNSET.into())).age();
        Ok(())
    }
}

fn fill_criteria_defaults(criteria: &mut Value) {
    criteria.set_default("/matchPolicy", "Equivalent");
    ["/namespaceSelector", "/objectSelector"].into_iter().for_each(|path| criteria.set_default(path, Map::new()));
    for list in ["/resourceRules", "/excludeResourceRules"] {
        criteria.items_mut(list).iter_mut().for_each(|rule| rule.set_default("/scope", "*"));
    }
}
