//! Keeps a user from granting, through a role or a binding, what the user may not do.

use std::collections::{BTreeMap, BTreeSet};

use super::{Attempt, Plugin};
use crate::api::rbac::Permissions;
use crate::api::{Refusal, Request};
use crate::kinds::content_differs;
use crate::object::views::{Access, PolicyRule, Role, RoleBinding};
use crate::object::{Key, Kind, Text};

/// The default `admin` role has about 400.
const MAX_PERMISSIONS: usize = 100_000;

pub(super) struct Escalation;

impl Plugin for Escalation {
    fn validate(&self, request: &Request<'_>, attempt: &mut Attempt<'_>) -> Result<(), Refusal> {
        let (key, user) = (attempt.key, request.authenticated.filter(|user| !user.is_admin()));
        let (Some(user), Some((object, tree))) = (user, attempt.new) else { return Ok(()) };
        let (verb, role) = match key.kind() {
            _ if attempt.old.is_some_and(|(_, was)| {
                !content_differs(tree, was) && tree["metadata"]["labels"] == was["metadata"]["labels"]
            }) =>
            {
                return Ok(());
            }
            Kind::ROLE | Kind::CLUSTER_ROLE => ("escalate", key.clone()),
            Kind::ROLE_BINDING | Kind::CLUSTER_ROLE_BINDING => {
                ("bind", object.typed::<RoleBinding>().map_err(Refusal::bad_request)?.role())
            }
            _ => return Ok(()),
        };
        let held = Permissions::of(user, request.store, key.cluster(), key.namespace());
        let (group, resource) = (role.kind().group(), &role.kind().plural());
        if held.allow(Access { verb, group, resource, name: role.name(), ..Access::default() }) {
            return Ok(());
        }

        let missing = || Refusal::not_found(&Key::new(key.cluster(), key.kind(), key.namespace(), role.name()));
        let granted = if role == *key { object } else { request.store.get(&role).ok_or_else(missing)? };
        let granted = granted.view::<Role>().map_err(Refusal::bad_request)?;
        let everything = Access { verb: "*", group: "*", resource: "*", ..Access::default() };
        if role == *key && granted.aggregation_rule.is_some() && !held.allow(everything) {
            return Err(attempt.forbidden("must have cluster-admin privileges to use the aggregationRule"));
        }
        let all = || granted.rules.iter().flat_map(permissions);
        if all().nth(MAX_PERMISSIONS).is_some() {
            return Err(attempt.forbidden(format!("kreplay checks at most {MAX_PERMISSIONS} permissions of a role")));
        }
        let lacking = described(all().filter(|access| !held.allow(*access)));
        if lacking.is_empty() {
            return Ok(());
        }
        let errors: Vec<String> = held.errors().collect();
        let errors =
            if errors.is_empty() { String::new() } else { format!("; resolution errors: [{}]", errors.join(" ")) };
        Err(attempt.forbidden(format!(
            "user {:?} (groups={}) is attempting to grant RBAC permissions not currently held:\n{}{errors}",
            user.name,
            go_list(user.groups.iter().map(Text::as_str)),
            Vec::from_iter(lacking).join("\n"),
        )))
    }
}

/// Each single thing that `rule` allows. A `*` stays one, so that only another `*` covers it.
fn permissions(rule: &PolicyRule) -> impl Iterator<Item = Access<'_>> {
    let names = || rule.resource_names.iter().map(Text::as_str).chain(rule.resource_names.is_empty().then_some(""));
    let resources =
        rule.api_groups.iter().flat_map(|group| rule.resources.iter().map(move |resource| (group, resource)));
    let objects = resources.flat_map(move |(group, resource)| {
        names().map(move |name| Access { group, resource, name, ..Access::default() })
    });
    let paths = rule.paths.iter().map(|path| Access { path, ..Access::default() });
    objects.chain(paths).flat_map(|access| rule.verbs.iter().map(move |verb| Access { verb, ..access }))
}

/// One line for each resource or path, with all its verbs.
fn described<'a>(all: impl Iterator<Item = Access<'a>>) -> BTreeSet<String> {
    let mut verbs: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for Access { verb, group, resource, name, path, .. } in all {
        let what = match (path, name) {
            ("", "") => format!("APIGroups:[{group:?}], Resources:[{resource:?}]"),
            ("", _) => format!("APIGroups:[{group:?}], Resources:[{resource:?}], ResourceNames:[{name:?}]"),
            _ => format!("NonResourceURLs:[{path:?}]"),
        };
        verbs.entry(what).or_default().push(verb);
    }
    verbs.into_iter().map(|(what, verbs)| format!("{{{what}, Verbs:{}}}", go_list(verbs))).collect()
}

fn go_list<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", Vec::from_iter(words.into_iter().map(|word| format!("{word:?}"))).join(" "))
}
