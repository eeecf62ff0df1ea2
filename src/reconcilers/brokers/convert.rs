//! From a catalog to the classes and plans that its broker should have.

use serde_json::{Value, json};

use super::catalog::{Catalog, OfferedPlan, Offering};
use super::names::escape;
use super::scope::{EntryType, Scope, describe};
use super::views::{Broker, Entry};
use crate::api::service_catalog::MAX_LENGTH;
use crate::object::tree::Tree;
use crate::object::{Key, Labels, Selector, Set, Text, Typed};

/// An entry as the catalog has it.
pub(super) struct Listed {
    pub key: Key,
    /// The fields that follow the catalog. Null stands for an absent one.
    pub spec: Value,
    /// The class of a plan.
    pub class: Option<Text>,
}

/// One value for classes, and one for plans.
#[derive(Default)]
pub(super) struct ByEntryType<T> {
    pub classes: T,
    pub plans: T,
}

pub(super) struct Conversion<'a> {
    pub scope: &'a Scope,
    pub broker: Typed<'a, Broker>,
    pub existing: &'a ByEntryType<Vec<Typed<'a, Entry>>>,
    /// Whether `bindings_retrievable` is believed, which upstream does behind a feature gate.
    pub async_bindings: bool,
}

impl Conversion<'_> {
    /// The entries that pass the broker's restrictions, or the first error in them.
    pub fn run(&self, catalog: &Catalog) -> Result<ByEntryType<Vec<Listed>>, String> {
        let restrictions = &self.broker.spec.catalog_restrictions;
        let (for_classes, for_plans) = (all_of(&restrictions.service_class)?, all_of(&restrictions.service_plan)?);
        let mut listed = ByEntryType::<Vec<Listed>>::default();
        for offering in &catalog.services {
            let class = self.class(offering);
            if !for_classes.matches(&self.properties(&class)) {
                continue;
            }
            if offering.plans.is_empty() {
                return Err(format!("{} (K8S: {:?}) must have at least one plan", class.key.kind(), class.key.name()));
            }
            let plans = offering.plans.iter().map(|plan| self.plan(plan, &class));
            let plans: Vec<Listed> = plans.filter(|plan| for_plans.matches(&self.properties(plan))).collect();
            listed.classes.extend((!plans.is_empty()).then_some(class));
            listed.plans.extend(plans);
        }

        let mut keys = Set::default();
        for entry in listed.classes.iter().chain(&listed.plans) {
            let problem = entry.breach().or_else(|| (!keys.insert(&entry.key)).then(|| "is listed twice".into()));
            if let Some(problem) = problem {
                return Err(format!("{} {problem}", entry.describe()));
            }
        }
        Ok(listed)
    }

    fn class(&self, offering: &Offering) -> Listed {
        let unless_empty = |list: &Option<Vec<Text>>| list.clone().filter(|list| !list.is_empty());
        let spec = json!({
            "externalID": offering.id,
            "externalName": offering.name,
            "description": offering.description,
            "externalMetadata": offering.metadata,
            "tags": unless_empty(&offering.tags),
            "requires": unless_empty(&offering.requires),
            "bindable": offering.bindable == Some(true),
            "planUpdatable": offering.plan_updateable == Some(true),
            "bindingRetrievable": self.async_bindings && offering.bindings_retrievable == Some(true),
        });
        Listed { key: self.key(EntryType::Class, &spec, &self.existing.classes), spec, class: None }
    }

    fn plan(&self, plan: &OfferedPlan, class: &Listed) -> Listed {
        let spec = json!({
            "externalID": plan.id,
            "externalName": plan.name,
            "description": plan.description,
            "externalMetadata": plan.metadata,
            // The standard's default is true, but the real controller's is not.
            "free": plan.free == Some(true),
            "bindable": plan.bindable,
            "instanceCreateParameterSchema": plan.schemas.at("/service_instance/create/parameters"),
            "instanceUpdateParameterSchema": plan.schemas.at("/service_instance/update/parameters"),
            "serviceBindingCreateParameterSchema": plan.schemas.at("/service_binding/create/parameters"),
        });
        Listed {
            key: self.key(EntryType::Plan, &spec, &self.existing.plans),
            spec,
            class: Some(class.key.name().into()),
        }
    }

    /// An entry from before IDs were escaped keeps its name. `existing` is sorted by name.
    fn key(&self, entry_type: EntryType, spec: &Value, existing: &[Typed<'_, Entry>]) -> Key {
        let id = spec.text("/externalID");
        match existing.binary_search_by(|entry| entry.name().cmp(id)) {
            Ok(index) => existing[index].key().clone(),
            Err(_) => self.broker.key().sibling(self.scope.kind(entry_type), &escape(id)),
        }
    }

    /// What restrictions select by.
    fn properties(&self, Listed { key, spec, class }: &Listed) -> Labels {
        let mut properties = Labels::from_iter([
            ("name", key.name()),
            ("spec.externalName", spec.text("/externalName")),
            ("spec.externalID", spec.text("/externalID")),
        ]);
        if let Some(class) = class {
            properties.insert(self.scope.class_property, class);
            properties.insert("spec.free", &spec["free"].to_string());
        }
        properties
    }
}

impl Listed {
    pub fn describe(&self) -> String {
        describe(&self.key, self.spec.text("/externalName"))
    }

    /// What admission would refuse. Checking first keeps a bad catalog from being half written.
    fn breach(&self) -> Option<String> {
        let fields = [
            ("/externalID", "id", MAX_LENGTH),
            ("/externalName", "name", MAX_LENGTH),
            ("/description", "description", usize::MAX),
        ];
        fields.into_iter().find_map(|(path, field, limit)| match self.spec.text(path).len() {
            0 => Some(format!("has no {field}")),
            length => (length > limit).then(|| format!("has more than {limit} bytes in its {field}")),
        })
    }
}

fn all_of(restrictions: &[Text]) -> Result<Selector, String> {
    restrictions.join(",").parse().map_err(|error: crate::Error| error.one_line())
}
