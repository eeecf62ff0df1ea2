//! Decoding and validating what is written, without judging again what the server has already accepted.
//!
//! A recorded object may be of another version of Kubernetes, with fields and values that ours does not allow. Those
//! stay valid when it is changed, and when its controller makes pods from its template.

use std::cell::LazyCell;

use serde_json::Value;

use super::{FieldValidation, Reason, Refusal, Request};
use crate::kinds::{self, Decoder, FieldErrors, Written, conformance};
use crate::object::schema::Schema;
use crate::object::tree::Tree;
use crate::object::{FieldPath, Kind, Object, Place};

impl<'a> Request<'a> {
    /// Drops the unknown fields of `tree`, respells its values, and refuses those of the wrong type.
    pub(super) fn decode(&self, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        self.with_decoded(tree, was, |decoder, tree| {
            let unknown = decoder.unknown.iter().map(|path| format!("unknown field {path:?}"));
            let why = match (decoder.undecodable, self.field_validation) {
                (Some(why), _) => why,
                (None, FieldValidation::Strict) if unknown.len() > 0 => {
                    format!("strict decoding error: {}", unknown.collect::<Vec<_>>().join(", "))
                }
                (None, FieldValidation::Warn) => {
                    unknown.for_each(|warning| self.warnings.add(warning));
                    return Ok(());
                }
                (None, _) => return Ok(()),
            };
            Err(Refusal::undecodable(self.key.kind(), tree.text("/apiVersion"), why))
        })
    }

    /// Server-side apply takes no unknown field, whatever the client asks for.
    pub(super) fn decode_applied(&self, config: &Value, live: &Value) -> Result<(), Refusal> {
        self.with_decoded(&mut config.clone(), Some(live), |decoder, _| {
            let unknown = decoder.unknown.first().map(|path| format!(".{path}: field not declared in schema"));
            let Some(why) = unknown.or(decoder.mistyped) else { return Ok(()) };
            let (name, version, kind) = (self.key.name(), config.text("/apiVersion"), self.key.kind().name());
            let subject = format!("/{name}; {}{version}, Kind={kind}", if version.contains('/') { "" } else { "/" });
            Err(Refusal::new(Reason::InternalError, format!("failed to create typed patch object ({subject}): {why}")))
        })
    }

    /// Decodes a part of an object, and returns whether there is nothing to say about it.
    pub(super) fn decodes_cleanly(&self, api_version: &str, tree: &mut Value) -> bool {
        let decoder = Decoder::decode(self.exact_schema(api_version), tree, &|_, _| false);
        decoder.unknown.is_empty() && decoder.mistyped.is_none() && decoder.undecodable.is_none()
    }

    fn with_decoded<T>(
        &self,
        tree: &mut Value,
        was: Option<&Value>,
        judge: impl FnOnce(Decoder<'_>, &Value) -> T,
    ) -> T {
        let (schema, maker) = (self.exact_schema(tree.text("/apiVersion")), self.maker_of(tree));
        let template = LazyCell::new(|| {
            let template = maker.and_then(|maker| maker.value_at(kinds::of(maker.kind()).pod_template()));
            Value::from_fields(template.map(|template| (self.kind.pod_template(), template)))
        });
        let has_precedent =
            |path: &FieldPath<'_>, value: &Value| path.find_in(was.unwrap_or_else(|| &template)) == Some(value);
        judge(Decoder::decode(schema, tree, &has_precedent), tree)
    }

    /// Validates all but the metadata of `object`, whose tree is `tree`, by the schema and by the rules of its kind.
    pub(super) fn validate_content(
        &self,
        (object, tree): (&Object, &Value),
        stored: Option<(&Object, &Value)>,
        errors: &mut FieldErrors,
    ) -> Result<(), Refusal> {
        let (schema, was) = (self.exact_schema(tree.text("/apiVersion")), stored.map(|(_, was)| was));
        let mut found = conformance::validate(schema, Place::root(tree), was, self.warnings);
        self.scaling().validate(tree, &mut found);
        let is_decodable = self.kind.validate(Written { request: &self.admission(), object, tree }, &mut found);
        if found.is_empty() {
            return is_decodable.map_err(Refusal::bad_request);
        }
        match (stored, self.maker_of(tree)) {
            // What a custom resource may keep has been settled value by value.
            _ if self.key.kind().is_custom() => {}
            (Some((stored, was)), _) => found.forgive("", &self.errors_of(stored, was), ""),
            (None, Some(maker)) => {
                let [part, own_part] = [object, maker].map(|it| dotted(kinds::of(it.kind()).pod_template()));
                found.forgive(&part, &self.errors_of(maker, &maker.tree()), &own_part);
            }
            (None, None) => {}
        }
        errors.extend(&found);
        if found.is_empty() { is_decodable.map_err(Refusal::bad_request) } else { Ok(()) }
    }

    /// Validates the new status of a custom resource. Its rules see the whole object.
    pub(super) fn validate_custom_status(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        if self.key.kind().is_custom() {
            let schema = self.exact_schema(tree.text("/apiVersion"));
            errors.extend(&conformance::validate(schema, Place::root(tree), Some(was), self.warnings));
        }
    }

    /// What would be wrong with an `accepted` object if it were new.
    fn errors_of(&self, accepted: &Object, tree: &Value) -> FieldErrors {
        let schema = Schema::of(accepted.kind().built_in_versions(), accepted.api_version());
        let mut errors = conformance::validate_values(schema, Place::root(tree));
        let admission = kinds::Admission { key: accepted.key(), ..self.admission() };
        // One that cannot be decoded has the errors that were found until then.
        let _ =
            kinds::of(accepted.kind()).validate(Written { request: &admission, object: accepted, tree }, &mut errors);
        errors
    }

    /// The built-in controller whose template `tree` is likely made from.
    fn maker_of(&self, tree: &Value) -> Option<&'a Object> {
        let owner = tree.items("/metadata/ownerReferences").iter().find(|owner| owner["controller"] == true)?;
        let kind = Kind::of(owner.text("/apiVersion"), owner.text("/kind"));
        self.store.get(&self.key.sibling(kind, owner.text("/name"))).filter(|_| !kind.is_custom())
    }

    /// Of a version that is not served, only the metadata are known.
    fn exact_schema(&self, api_version: &str) -> &'a Schema {
        let resource = self.versions.iter().find(|resource| resource.api_version == api_version);
        resource.map_or(Schema::any_object(), |resource| &resource.schema)
    }
}

/// `/spec/template` as `spec.template.`, and the root as nothing.
fn dotted(pointer: &str) -> String {
    pointer.split('/').skip(1).map(|field| format!("{field}.")).collect()
}
