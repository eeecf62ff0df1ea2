//! `rbac`: brings the default roles, and gives a ClusterRole with an `aggregationRule` the rules of those it selects.

use super::FAMILY;
use super::bootstrap::default_objects;
use crate::api::{Field, Write};
use crate::engine::{Context, Plan, Reconciler, Spec, Unknown};
use crate::object::views::{PolicyRule, Role};
use crate::object::{Key, Kind, Resource, Set, Text};
use crate::store::{Index, Query};

const CLUSTER_ROLES: Resource<Role> = Resource::new(Kind::CLUSTER_ROLE);

const AGGREGATED: Index = Index::new("kreplay/aggregated", |role| {
    Vec::from_iter(role.view::<Role>().is_ok_and(|role| role.aggregation_rule.is_some()).then(Text::default))
});

#[derive(Clone)]
pub(super) struct Rbac;

impl Reconciler for Rbac {
    fn spec(&self) -> Spec {
        Spec::new("rbac")
            .family(FAMILY)
            .watches(CLUSTER_ROLES, |_, view| {
                view.seen(CLUSTER_ROLES, Query::Indexed(AGGREGATED, "")).iter().map(|it| it.key().clone()).collect()
            })
            .stands_in(|cluster| default_objects(cluster, &[Kind::CLUSTER_ROLE, Kind::CLUSTER_ROLE_BINDING]))
            .only_in_simulations()
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(role) = cx.get(CLUSTER_ROLES, key)? else { return Ok(Plan::none()) };
        let Some(aggregation) = &role.aggregation_rule else { return Ok(Plan::none()) };
        let mut rules: Set<&PolicyRule> = Set::default();
        for selector in &aggregation.cluster_role_selectors {
            let parts = cx.list(CLUSTER_ROLES, Query::Matching("", selector))?;
            rules.extend(parts.into_iter().filter(|part| part.key() != key).flat_map(|part| &part.view().rules));
        }
        // Roles that select each other would trade orders for ever.
        if rules == role.rules.iter().collect::<Set<_>>() {
            return Ok(Plan::none());
        }
        Ok(Write::set(role.object(), [Field::new("/rules", Vec::from_iter(rules.into_iter().cloned()))]).into())
    }
}
