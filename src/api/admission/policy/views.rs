//! Views of ValidatingAdmissionPolicies and their bindings. A version's expressions are compiled once.

use serde::Deserialize;

use crate::api::Reason;
use crate::api::admission::matching::Criteria;
use crate::expression::{CompileError, Expression};
use crate::object::views::nullable;
use crate::object::{Selector, Text};

#[derive(Deserialize)]
pub(super) struct WithSpec<T> {
    pub spec: T,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Policy {
    pub match_constraints: Criteria,
    pub param_kind: Option<ParamKind>,
    pub failure_policy: Text,
    #[serde(deserialize_with = "nullable")]
    pub match_conditions: Vec<Named>,
    #[serde(deserialize_with = "nullable")]
    pub variables: Vec<Named>,
    #[serde(deserialize_with = "nullable")]
    pub validations: Vec<Validation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ParamKind {
    pub api_version: Text,
    pub kind: Text,
}

#[derive(Deserialize)]
pub(super) struct Named {
    pub name: Text,
    pub expression: Compiled,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Validation {
    pub expression: Compiled,
    pub message: Option<Text>,
    pub message_expression: Option<Compiled>,
    pub reason: Option<Reason>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Compiled(pub Expression);

impl TryFrom<String> for Compiled {
    type Error = CompileError;

    fn try_from(source: String) -> Result<Self, CompileError> {
        Expression::compile(&source).map(Self)
    }
}

impl Policy {
    /// Whether any expression that decides on a write names `variable`.
    pub fn uses(&self, variable: &str) -> bool {
        let named = self.match_conditions.iter().chain(&self.variables).map(|it| &it.expression);
        named.chain(self.validations.iter().map(|it| &it.expression)).any(|expression| expression.0.uses(variable))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Binding {
    pub policy_name: Text,
    #[serde(deserialize_with = "nullable")]
    pub match_resources: Criteria,
    pub param_ref: Option<ParamRef>,
    pub validation_actions: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ParamRef {
    pub name: Text,
    pub namespace: Text,
    #[serde(deserialize_with = "nullable")]
    pub selector: Selector,
    pub parameter_not_found_action: Text,
}
