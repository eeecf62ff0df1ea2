//! ServiceBrokers and ClusterServiceBrokers.

use serde_json::{Value, json};

use super::{EXTERNAL_FIELDS, FINALIZER, pointer};
use crate::error::Result;
use crate::kinds::{Admission, Description, FieldErrors, Refusal, Row, Written};
use crate::object::tree::Tree;
use crate::object::{Kind, Selector, parse_duration};

pub(in crate::kinds) struct Brokers;

impl Description for Brokers {
    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/spec/relistBehavior", "Duration");
    }

    fn admit(&self, _request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if was.is_none() && !tree.items("/metadata/finalizers").contains(&json!(FINALIZER)) {
            tree.push("/metadata/finalizers", json!(FINALIZER));
        }
        Ok(())
    }

    fn validate(&self, Written { object, tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let spec = tree.at("/spec");
        if spec.text("/url").is_empty() {
            errors.required("spec.url");
        }
        errors.one_of("spec.relistBehavior", spec.text("/relistBehavior"), &["Duration", "Manual"]);
        errors.not_negative("spec.relistRequests", spec.at("/relistRequests").as_i64().unwrap_or(0));
        let duration = spec.text("/relistDuration");
        if !spec.at("/relistDuration").is_null() && !parse_duration(duration).is_ok_and(|parsed| !parsed.is_zero()) {
            errors.invalid("spec.relistDuration", duration, "must be a duration greater than zero, such as 15m");
        }

        let class = match object.kind() {
            Kind::SERVICE_BROKER => "spec.serviceClass.name",
            _ => "spec.clusterServiceClass.name",
        };
        let class_keys = [&["name"][..], &EXTERNAL_FIELDS].concat();
        let plan_keys = [&class_keys[..], &["spec.free", class]].concat();
        validate_restrictions(tree, "spec.catalogRestrictions.serviceClass", &class_keys, errors);
        validate_restrictions(tree, "spec.catalogRestrictions.servicePlan", &plan_keys, errors);
        Ok(())
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let broker = row.object.tree();
        row.cell("URL", broker.text("/spec/url")).cell("STATUS", broker.text("/status/lastConditionState")).age();
        Ok(())
    }
}

fn validate_restrictions(tree: &Value, field: &str, keys: &[&str], errors: &mut FieldErrors) {
    for restriction in tree.items(&pointer(field)).iter().map(|restriction| restriction.text("")) {
        let key = restriction.split([' ', '=', '!']).find(|word| !word.is_empty());
        match restriction.parse::<Selector>() {
            Ok(_) => errors.one_of(field, key.unwrap_or_default(), keys),
            Err(error) => errors.invalid(field, restriction, &error.one_line()),
        }
    }
}
