//! CustomResourceDefinitions.

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::{Admission, Description, FieldErrors, NameFormat, Refusal, Row};
use crate::object::Object;
use crate::object::schema::Definition;
use crate::object::tree::Tree;
use crate::object::views::Condition;
use crate::store::{Query, Store};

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

    fn validate(
        &self,
        _request: &Admission<'_>,
        object: &Object,
        tree: &Value,
        errors: &mut FieldErrors,
    ) -> Result<()> {
        let (plural, group, versions) =
            (tree.text("/spec/names/plural"), tree.text("/spec/group"), tree.items("/spec/versions"));
        errors.name("spec.names.plural", plural, NameFormat::ServiceName);
        errors.name("spec.names.kind", &tree.text("/spec/names/kind").to_lowercase(), NameFormat::ServiceName);
        errors.one_of("spec.scope", tree.text("/spec/scope"), &["Cluster", "Namespaced"]);
        if !group.contains('.') {
            errors.invalid("spec.group", group, "should be a domain with at least one dot");
        }
        if object.name() != format!("{plural}.{group}") {
            errors.invalid("metadata.name", object.name(), r#"must be spec.names.plural+"."+spec.group"#);
        }
        if versions.iter().filter(|version| version["storage"] == true).count() != 1 {
            errors.forbidden("spec.versions", "must have exactly one version marked as storage version");
        }
        for (index, version) in versions.iter().enumerate() {
            errors.name(format_args!("spec.versions[{index}].name"), version.text("/name"), NameFormat::ServiceName);
        }
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        for (field, path) in [("spec.scope", "/spec/scope"), ("spec.names.kind", "/spec/names/kind")] {
            if tree.at(path) != was.at(path) {
                errors.immutable(field, tree.text(path));
            }
        }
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
