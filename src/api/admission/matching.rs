//! Which writes a policy, a binding or a webhook is about.

use serde::Deserialize;

use super::Attempt;
use crate::api::{Request, Subresource};
use crate::object::views::nullable;
use crate::object::{Kind, Object, Selector, Text};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Criteria {
    #[serde(deserialize_with = "nullable")]
    namespace_selector: Selector,
    #[serde(deserialize_with = "nullable")]
    object_selector: Selector,
    /// A binding without any takes those of its policy.
    #[serde(alias = "rules", deserialize_with = "nullable")]
    pub resource_rules: Vec<Rule>,
    #[serde(deserialize_with = "nullable")]
    exclude_resource_rules: Vec<Rule>,
    match_policy: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Rule {
    api_groups: Vec<Text>,
    api_versions: Vec<Text>,
    operations: Vec<Text>,
    resources: Vec<Text>,
    resource_names: Vec<Text>,
    scope: Text,
}

impl Criteria {
    pub fn are_met(&self, request: &Request<'_>, attempt: &Attempt<'_>) -> bool {
        let is_listed = |rules: &[Rule]| rules.iter().any(|rule| rule.matches(request, attempt, &self.match_policy));
        let mut versions = attempt.new.into_iter().chain(attempt.old).map(|(object, _)| object);
        let selects = |namespace: &Object| self.namespace_selector.matches(namespace.labels());
        let is_in_namespace = match attempt.key {
            key if key.kind() == Kind::NAMESPACE => versions.clone().take(1).any(selects),
            key if key.namespace().is_empty() || self.namespace_selector.is_empty() => true,
            _ => request.namespace().is_some_and(selects),
        };
        is_in_namespace
            && (self.resource_rules.is_empty() || is_listed(&self.resource_rules))
            && !is_listed(&self.exclude_resource_rules)
            && versions.any(|object| self.object_selector.matches(object.labels()))
    }
}

impl Rule {
    fn matches(&self, request: &Request<'_>, attempt: &Attempt<'_>, match_policy: &str) -> bool {
        let key = attempt.key;
        let has = |list: &[Text], wanted: &str| list.iter().any(|it| it == "*" || it == wanted);
        let is_resource = |pattern: &Text| {
            let (resource, subresource) = pattern.split_once('/').unwrap_or((pattern, ""));
            ["*", &*request.plural()].contains(&resource)
                && ["*", attempt.subresource.map_or("", Subresource::name)].contains(&subresource)
        };
        let equivalents = request.versions.iter().filter(|_| match_policy != "Exact").map(|it| it.api_version);
        let mut api_versions = equivalents.chain([attempt.api_version()]);
        has(&self.operations, attempt.operation())
            && has(&self.api_groups, key.kind().group())
            && self.resources.iter().any(is_resource)
            && api_versions.any(|api_version| has(&self.api_versions, without_group(api_version)))
            && (self.resource_names.is_empty() || self.resource_names.iter().any(|name| name == key.name()))
            && self.scope != if key.namespace().is_empty() { "Namespaced" } else { "Cluster" }
    }
}

impl Attempt<'_> {
    pub(super) fn api_version(&self) -> &str {
        self.new.or(self.old).map_or("", |(object, _)| object.api_version())
    }
}

pub(super) fn without_group(api_version: &str) -> &str {
    api_version.rsplit('/').next().unwrap_or_default()
}
