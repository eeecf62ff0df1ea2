//! LimitRanges.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::{Description, FieldErrors, Row, Rules, Written};
use crate::object::Set;
use crate::object::tree::Tree;
use crate::object::views::{Limit, LimitRange};

pub(super) struct LimitRanges;

impl Description for LimitRanges {
    fn rules(&self) -> Rules {
        Rules { creates_on_update: true, counts_generations: false, ..Rules::OMIT_EMPTY }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        for limit in tree.items_mut("/spec/limits").iter_mut().filter(|limit| limit["type"] == "Container") {
            for (default, source) in [("default", "max"), ("defaultRequest", "default"), ("defaultRequest", "min")] {
                for (resource, amount) in limit[source].as_object().cloned().unwrap_or_default() {
                    limit.set_default(&format!("/{default}/{}", resource.replace('/', "~1")), amount);
                }
            }
        }
    }

    fn validate(&self, Written { object, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let mut subjects = Set::default();
        for (index, limit) in object.view::<LimitRange>()?.spec.limits.iter().enumerate() {
            let field = format!("spec.limits[{index}]");
            if !limit.subject.contains('/') && !["Container", "Pod", "PersistentVolumeClaim"].contains(&&*limit.subject)
            {
                let why = "must be a standard limit type or fully qualified";
                errors.invalid(format_args!("{field}.type"), &limit.subject, why);
            }
            if !subjects.insert(&limit.subject) {
                errors.duplicate(format_args!("{field}.type"), &limit.subject);
            }
            for (name, defaults) in [("default", &limit.default), ("defaultRequest", &limit.default_request)] {
                if limit.subject == "Pod" && !defaults.is_empty() {
                    errors.forbidden(format_args!("{field}.{name}"), "may not be specified when `type` is 'Pod'");
                }
            }
            validate_order(&field, limit, errors);
        }
        Ok(())
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        row.created_at();
        Ok(())
    }
}

fn validate_order(field: &str, limit: &Limit, errors: &mut FieldErrors) {
    let ascending = [
        ("min", "min", &limit.min),
        ("defaultRequest", "default request", &limit.default_request),
        ("default", "default", &limit.default),
        ("max", "max", &limit.max),
    ];
    for (index, (name, lower, amounts)) in ascending.into_iter().enumerate() {
        for (resource, low) in amounts {
            let mut higher =
                ascending[index + 1..].iter().rev().filter_map(|(_, it, all)| Some((it, all.get(resource)?)));
            if let Some((upper, high)) = higher.find(|(_, high)| low > *high) {
                let why = format!("{lower} value {low} is greater than {upper} value {high}");
                errors.invalid(format_args!("{field}.{name}[{resource}]"), low.to_string(), &why);
            }
        }
    }
}
