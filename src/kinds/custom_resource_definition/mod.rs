//! CustomResourceDefinitions.

mod contents;
mod structure;
mod versions;

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::{Admission, Description, FieldErrors, NameFormat, Refusal, Row, Written};
use crate::object::schema::Definition;
use crate::object::tree::Tree;
use crate::object::views::Condition;
use crate::object::{Object, Place};
use crate::store::{Query, Store};

/// What a definition in one of Kubernetes' own groups must have.
const APPROVAL: &str = "api-approved.kubernetes.io";

pub(super) struct Definitions;

impl Description for Definitions {
    fn is_new_generation(&self, tree: &Value, was: &Value) -> bool {
        tree["spec"] != was["spec"]
    }

    fn fill_defaults(&self, tree: &mut Value) {
        let kind = tree.text("/spec/names/kind").to_owned();
        tree.set_default("/spec/names/singular", kind.to_lowercase());
        tree.set_default("/spec/names/listKind", kind + "List");
        tree.set_default("/spec/conversion/strategy", "None");
    }

    /// The real server takes a moment to establish a definition. Here its kind is served at once.
    fn admit(&self, request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if tree.at("/spec/conversion/strategy") == "Webhook" {
            request.warnings.add("kreplay calls no conversion webhook: an object is the same in all versions");
        }
        tree.set("/status/acceptedNames", tree.at("/spec/names").clone());
        let stored = tree.items("/spec/versions").iter().find(|version| version["storage"] == true);
        if let Some(name) = stored.map(|version| version["name"].clone())
            && !tree.items("/status/storedVersions").contains(&name)
        {
            tree.push("/status/storedVersions", name);
        }
        if was.is_none() {
            let holds = |r#type, reason, message| Condition::new(r#type, true, request.now).because(reason, message);
            let named = holds("NamesAccepted", "NoConflicts", "no conflicts found");
            let established = holds("Established", "InitialNamesAccepted", "the initial names have been accepted");
            tree.set("/status/conditions", json!([named, established]));
        }
        Ok(())
    }

    fn validate(&self, Written { object, tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let root = Place::root(tree);
        let (spec, plural, group) = (root.get("spec"), tree.text("/spec/names/plural"), tree.text("/spec/group"));
        for list in ["names.shortNames", "names.categories"] {
            spec.get(list).items().for_each(|name| errors.name(name, name.text(), NameFormat::ServiceName));
        }
        errors.name("spec.names.plural", plural, NameFormat::ServiceName);
        errors.name("spec.names.kind", &tree.text("/spec/names/kind").to_lowercase(), NameFormat::ServiceName);
        errors.one_of("spec.scope", tree.text("/spec/scope"), &["Cluster", "Namespaced"]);
        if !group.contains('.') {
            errors.invalid("spec.group", group, "should be a domain with at least one dot");
        }
        if object.name() != format!("{plural}.{group}") {
            errors.invalid("metadata.name", object.name(), r#"must be spec.names.plural+"."+spec.group"#);
        }
        let is_protected = [".k8s.io", ".kubernetes.io"].iter().any(|domain| format!(".{group}").ends_with(domain));
        if is_protected && object.annotations()?.get(APPROVAL).is_none() {
            let why = format_args!("protected groups must have approval annotation {APPROVAL:?}");
            errors.required_because(format_args!("metadata.annotations[{APPROVAL}]"), why);
        }
        if spec.get("preserveUnknownFields").is_true() {
            let why = "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead";
            errors.invalid_at(spec.get("preserveUnknownFields"), why);
        }
        versions::validate(spec, &object.view::<Definition>()?.versions, errors);
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        errors.kept(Place::root(tree), Place::root(was), &["spec.scope", "spec.names.kind"]);
    }

    fn removed_with<'a>(&self, object: &Object, store: &'a Store) -> Vec<&'a Object> {
        let defined = |definition: &Definition| store.select(object.key().cluster(), definition.kind, Query::All);
        object.view().map(defined).unwrap_or_default()
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        row.created_at();
        Ok(())
    }
}
