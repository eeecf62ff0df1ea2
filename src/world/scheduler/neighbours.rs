//! A pod's rules about other pods, and theirs about it: affinity, anti-affinity and topology spread.

use std::collections::BTreeMap;

use super::Tenant;
use super::rejection::Rejection;
use crate::engine::View;
use crate::object::views::{NAMESPACES, Node, PODS, PodTerm, SpreadConstraint};
use crate::object::{Key, Labels, Map, Object, Selector, Set, Text, Typed};
use crate::store::Query;

/// A label of nodes and one of its values, such as one zone.
type Domain<'a> = (&'a str, &'a str);

/// How many pods that matter to one pod there are in each domain.
pub(super) struct Neighbours<'a> {
    tenant: Tenant<'a>,
    view: View<'a>,
    /// The pods that meet all terms of its affinity. No count is zero.
    wanted: Map<Domain<'a>, i64>,
    /// The pods that its anti-affinity is about.
    avoided: Map<Domain<'a>, i64>,
    /// The pods whose anti-affinity is about it.
    avoiding: Map<Domain<'a>, i64>,
    spreads: Vec<Spread<'a>>,
}

struct Spread<'a> {
    constraint: &'a SpreadConstraint,
    /// The domain of each node that counts.
    domains: Map<&'a str, &'a str>,
    pods_by_domain: Map<&'a str, i64>,
    fewest: i64,
}

/// The selectors of the pod's own rules, each with its term if it is of an affinity.
pub(super) fn terms(tenant: Tenant<'_>) -> impl Iterator<Item = (Option<&Selector>, Option<&PodTerm>)> {
    let affinity = &tenant.placement.spec.affinity;
    let terms = affinity.pod_affinity.required.iter().chain(&affinity.pod_anti_affinity.required);
    let spreads = binding_constraints(tenant).map(|constraint| (constraint.label_selector.as_ref(), None));
    terms.map(|term| (term.label_selector.as_ref(), Some(term))).chain(spreads)
}

/// The pods that the pod's rules may be about, and the `repelling` ones, each once.
pub(super) fn concerned_pods<'a>(
    tenant: Tenant<'a>,
    repelling: &Set<Key>,
    view: &View<'a>,
) -> impl Iterator<Item = Tenant<'a>> + use<'a> {
    let mut pods: Vec<&Object> = repelling.iter().filter_map(|key| view.peek(key)).collect();
    for (selector, term) in terms(tenant).filter_map(|(selector, term)| Some((selector?, term))) {
        let mut namespaces = vec![tenant.pod.key().namespace()];
        namespaces.extend(term.into_iter().flat_map(|term| &term.namespaces).map(Text::as_str));
        if term.is_some_and(|term| term.namespace_selector.is_some()) {
            namespaces.extend(view.seen(NAMESPACES, Query::All).into_iter().map(Object::name));
        }
        pods.extend(namespaces.into_iter().flat_map(|namespace| view.seen(PODS, Query::Matching(namespace, selector))));
    }
    let distinct: BTreeMap<&Key, &Object> = pods.into_iter().map(|pod| (pod.key(), pod)).collect();
    distinct.into_values().filter_map(Tenant::of)
}

fn binding_constraints(tenant: Tenant<'_>) -> impl Iterator<Item = &SpreadConstraint> {
    tenant.placement.spec.topology_spread_constraints.iter().filter(|it| it.when_unsatisfiable == "DoNotSchedule")
}

impl<'a> Neighbours<'a> {
    /// With no pod counted yet.
    pub fn new(tenant: Tenant<'a>, nodes: &[Typed<'a, Node>], view: &View<'a>) -> Self {
        let spreads = binding_constraints(tenant).map(|constraint| Spread::new(constraint, tenant, nodes)).collect();
        let (wanted, avoided, avoiding) = Default::default();
        Self { tenant, view: *view, wanted, avoided, avoiding, spreads }
    }

    /// Counts the `other` pod as being on `node` or, with a `sign` of -1, takes that back.
    pub fn count(&mut self, other: Tenant<'a>, node: &'a Object, sign: i64) {
        let (tenant, view) = (self.tenant, self.view);
        let add = |counts: &mut Map<Domain<'a>, i64>, term: &'a PodTerm| {
            let Some(domain) = domain_of(node, term) else { return };
            *counts.entry(domain).or_default() += sign;
            if counts[&domain] == 0 {
                counts.swap_remove(&domain);
            }
        };
        let affinity = &tenant.placement.spec.affinity.pod_affinity.required;
        if affinity.iter().all(|term| is_about(term, tenant, other, &view)) {
            affinity.iter().for_each(|term| add(&mut self.wanted, term));
        }
        for (counts, author, subject) in [(&mut self.avoided, tenant, other), (&mut self.avoiding, other, tenant)] {
            let terms = author.placement.spec.affinity.pod_anti_affinity.required.iter();
            terms.filter(|term| is_about(term, author, subject, &view)).for_each(|term| add(counts, term));
        }
        for spread in self.spreads.iter_mut().filter(|spread| spread.counts(tenant, other)) {
            if let Some(domain) = spread.domains.get(node.name()) {
                spread.pods_by_domain[domain] += sign;
            }
        }
    }

    /// To be called once all pods are counted. Taking some off one node afterwards needs no new call.
    pub fn find_emptiest_domains(&mut self) {
        for spread in &mut self.spreads {
            let has_enough = spread.pods_by_domain.len() >= spread.constraint.min_domains.unwrap_or(1);
            spread.fewest = spread.pods_by_domain.values().copied().min().filter(|_| has_enough).unwrap_or(0);
        }
    }

    pub fn check(&self, node: &'a Object) -> Result<(), Rejection> {
        self.spreads.iter().try_for_each(|spread| spread.check(self.tenant, node))?;

        let affinity = &self.tenant.placement.spec.affinity.pod_affinity.required;
        // Otherwise pods that want to be together could never start.
        let is_first =
            self.wanted.is_empty() && affinity.iter().all(|term| is_about(term, self.tenant, self.tenant, &self.view));
        let is_met = |term| domain_of(node, term).is_some_and(|domain| is_first || self.wanted.contains_key(&domain));
        let has_any = |counts: &Map<Domain<'a>, i64>| {
            !counts.is_empty() && node.labels().iter().any(|label| counts.contains_key(&label))
        };
        if !affinity.iter().all(is_met) {
            Err(Rejection::by_node("node(s) didn't match pod affinity rules"))
        } else if has_any(&self.avoided) {
            Err(Rejection::by_pods("node(s) didn't match pod anti-affinity rules"))
        } else if has_any(&self.avoiding) {
            Err(Rejection::by_pods("node(s) didn't satisfy existing pods anti-affinity rules"))
        } else {
            Ok(())
        }
    }
}

impl<'a> Spread<'a> {
    fn new(constraint: &'a SpreadConstraint, tenant: Tenant<'a>, nodes: &[Typed<'a, Node>]) -> Self {
        let pod = tenant.placement;
        let counts = |node: &&Typed<'a, Node>| {
            binding_constraints(tenant).all(|it| node.labels().get(&it.topology_key).is_some())
                && (constraint.node_affinity_policy == "Ignore" || pod.selects(node.object()))
                && (constraint.node_taints_policy != "Honor"
                    || !node.spec.taints.iter().any(|it| pod.is_repelled_by(it)))
        };
        let domain = |node: &Typed<'a, Node>| Some((node.name(), node.labels().get(&constraint.topology_key)?));
        let domains: Map<_, _> = nodes.iter().filter(counts).filter_map(domain).collect();
        Self { constraint, pods_by_domain: domains.values().map(|domain| (*domain, 0)).collect(), domains, fewest: 0 }
    }

    fn counts(&self, tenant: Tenant<'_>, other: Tenant<'_>) -> bool {
        let (own, theirs) = (tenant.pod.labels(), other.pod.labels());
        // Unlike in an affinity, a selector that asks for nothing counts no pod.
        let selects =
            |it: &Selector| it.matches(theirs) && !(it.is_empty() && self.constraint.match_label_keys.is_empty());
        other.pod.key().namespace() == tenant.pod.key().namespace()
            && !other.pod.meta().is_terminating()
            && self.constraint.label_selector.as_ref().is_some_and(selects)
            && agreements(&self.constraint.match_label_keys, own, theirs).all(|agrees| agrees)
    }

    fn check(&self, tenant: Tenant<'_>, node: &Object) -> Result<(), Rejection> {
        let Some(domain) = node.labels().get(&self.constraint.topology_key) else {
            return Err(Rejection::by_node(
                "node(s) didn't match pod topology spread constraints (missing required label)",
            ));
        };
        let pods = self.pods_by_domain.get(domain).copied().unwrap_or(0) + i64::from(self.counts(tenant, tenant));
        if pods - self.fewest > self.constraint.max_skew {
            return Err(Rejection::by_pods("node(s) didn't match pod topology spread constraints"));
        }
        Ok(())
    }
}

fn domain_of<'a>(node: &'a Object, term: &'a PodTerm) -> Option<Domain<'a>> {
    Some((&term.topology_key, node.labels().get(&term.topology_key)?))
}

/// Whether a `term` of the pod `author` is about the pod `subject`.
fn is_about(term: &PodTerm, author: Tenant<'_>, subject: Tenant<'_>, view: &View<'_>) -> bool {
    let (own, theirs, namespace) = (author.pod.labels(), subject.pod.labels(), subject.pod.key().namespace());
    let is_in_scope = || match &term.namespace_selector {
        _ if term.namespaces.iter().any(|listed| listed == namespace) => true,
        Some(selector) => {
            let found = view.peek(&subject.pod.key().sibling(NAMESPACES, namespace));
            found.map_or(selector.is_empty(), |namespace| selector.matches(namespace.labels()))
        }
        None => term.namespaces.is_empty() && namespace == author.pod.key().namespace(),
    };
    term.label_selector.as_ref().is_some_and(|selector| selector.matches(theirs))
        && agreements(&term.match_label_keys, own, theirs).all(|agrees| agrees)
        && !agreements(&term.mismatch_label_keys, own, theirs).any(|agrees| agrees)
        && is_in_scope()
}

/// For each of the `keys` that is among the `own` labels, whether `theirs` have the same value.
fn agreements<'a>(keys: &'a [Text], own: &'a Labels, theirs: &'a Labels) -> impl Iterator<Item = bool> + 'a {
    keys.iter().filter_map(|key| Some(theirs.get(key) == Some(own.get(key)?)))
}
