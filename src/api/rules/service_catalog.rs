//! What the service catalog's admission webhooks do to brokers, classes and plans.

use serde_json::{Value, json};
use sha2::{Digest, Sha224};

use super::Rules;
use crate::api::normalize::prune;
use crate::api::validation::Problems;
use crate::api::{Refusal, Request};
use crate::error::Result;
use crate::object::tree::Tree;
use crate::object::{Kind, Object, Selector, parse_duration};

pub(crate) const FINALIZER: &str = "kubernetes-incubator/service-catalog";

/// The limit on an entry's external ID and name, in bytes.
pub(crate) const MAX_LENGTH: usize = 63;

const EXTERNAL_FIELDS: [&str; 2] = ["spec.externalID", "spec.externalName"];

pub(super) struct Brokers;

/// Classes or plans.
pub(super) struct Entries {
    /// The fields that name the entry's broker and class.
    parents: &'static [&'static str],
}

pub(super) const CLASSES: Entries = Entries { parents: &["spec.serviceBrokerName"] };
pub(super) const PLANS: Entries = Entries { parents: &["spec.serviceBrokerName", "spec.serviceClassRef.name"] };
pub(super) const CLUSTER_CLASSES: Entries = Entries { parents: &["spec.clusterServiceBrokerName"] };
pub(super) const CLUSTER_PLANS: Entries =
    Entries { parents: &["spec.clusterServiceBrokerName", "spec.clusterServiceClassRef.name"] };

impl Rules for Brokers {
    fn counts_generations(&self) -> bool {
        true
    }

    fn normalize(&self, tree: &mut Value) {
        prune(tree.entry("/metadata"));
        tree.set_default("/spec/relistBehavior", "Duration");
    }

    fn prepare(&self, _request: &Request<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if was.is_none() && !tree.items("/metadata/finalizers").contains(&json!(FINALIZER)) {
            tree.push("/metadata/finalizers", json!(FINALIZER));
        }
        Ok(())
    }

    fn check(&self, _request: &Request<'_>, object: &Object, tree: &Value, problems: &mut Problems) -> Result<()> {
        let spec = tree.at("/spec");
        if spec.text("/url").is_empty() {
            problems.required("spec.url");
        }
        problems.one_of("spec.relistBehavior", spec.text("/relistBehavior"), &["Duration", "Manual"]);
        problems.not_negative("spec.relistRequests", spec.at("/relistRequests").as_i64().unwrap_or(0));
        let duration = spec.text("/relistDuration");
        if !spec.at("/relistDuration").is_null() && !parse_duration(duration).is_ok_and(|parsed| !parsed.is_zero()) {
            problems.invalid("spec.relistDuration", duration, "must be a duration greater than zero, such as 15m");
        }

        let class = match object.kind() {
            Kind::SERVICE_BROKER => "spec.serviceClass.name",
            _ => "spec.clusterServiceClass.name",
        };
        let class_keys = [&["name"][..], &EXTERNAL_FIELDS].concat();
        let plan_keys = [&class_keys[..], &["spec.free", class]].concat();
        check_restrictions(tree, "spec.catalogRestrictions.serviceClass", &class_keys, problems);
        check_restrictions(tree, "spec.catalogRestrictions.servicePlan", &plan_keys, problems);
        Ok(())
    }
}

fn check_restrictions(tree: &Value, field: &str, keys: &[&str], problems: &mut Problems) {
    for restriction in tree.items(&pointer(field)).iter().map(|restriction| restriction.text("")) {
        let key = restriction.split([' ', '=', '!']).find(|word| !word.is_empty());
        match restriction.parse::<Selector>() {
            Ok(_) => problems.one_of(field, key.unwrap_or_default(), keys),
            Err(error) => problems.invalid(field, restriction, &error.one_line()),
        }
    }
}

impl Rules for Entries {
    fn counts_generations(&self) -> bool {
        true
    }

    fn normalize(&self, tree: &mut Value) {
        prune(tree.entry("/metadata"));
    }

    /// The labels hold hashes, because not every name is a valid label value.
    fn prepare(&self, _request: &Request<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if let Some(was) = was {
            self.parents.iter().for_each(|field| tree.copy_from(was, &pointer(field)));
        }
        for field in EXTERNAL_FIELDS.iter().chain(self.parents) {
            let hash: String =
                Sha224::digest(tree.text(&pointer(field))).iter().map(|byte| format!("{byte:02x}")).collect();
            tree.set(&format!("/metadata/labels/servicecatalog.k8s.io~1{field}"), hash);
        }
        Ok(())
    }

    fn check(&self, _request: &Request<'_>, _object: &Object, tree: &Value, problems: &mut Problems) -> Result<()> {
        for field in EXTERNAL_FIELDS.iter().chain(&["spec.description"]).chain(self.parents) {
            match tree.text(&pointer(field)) {
                "" => problems.required(field),
                value if value.len() > MAX_LENGTH && EXTERNAL_FIELDS.contains(field) => {
                    problems.invalid(field, value, &format!("must be no more than {MAX_LENGTH} characters"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn pointer(field: &str) -> String {
    format!("/{}", field.replace('.', "/"))
}
