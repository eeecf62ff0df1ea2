//! Finding objects of one kind, at a cost that follows the answer and not the store.

use std::sync::LazyLock;

use serde::Deserialize;

use super::index::{Filed, Index};
use super::table::Table;
use crate::object::views::{NetworkPolicy, Pod};
use crate::object::{Kind, Labels, Object, Selector, Text};

/// Which objects of a kind are wanted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Query<'a> {
    /// All of them.
    All,
    /// Those in a namespace.
    InNamespace(&'a str),
    /// Those in a namespace whose labels a selector matches.
    Matching(&'a str, &'a Selector),
    /// Those in a namespace that have a label with this value: namespace, key, value.
    Labelled(&'a str, &'a str, &'a str),
    /// Those with an owner reference to an object.
    OwnedBy(&'a Object),
    /// Those in an object's namespace whose `spec.selector`, or for a NetworkPolicy `spec.podSelector`, matches its labels.
    Selecting(&'a Object),
    /// The pods that are bound to a node, or to none if the name is empty.
    OnNode(&'a str),
    /// Those that an index files under a term.
    Indexed(Index, &'a str),
}

impl<'a> Query<'a> {
    /// The namespace that all answers lie in, or an empty one.
    pub(crate) fn namespace(self) -> &'a str {
        match self {
            Self::InNamespace(namespace) | Self::Matching(namespace, _) | Self::Labelled(namespace, ..) => namespace,
            Self::OwnedBy(object) | Self::Selecting(object) => object.key().namespace(),
            Self::All | Self::OnNode(_) | Self::Indexed(..) => "",
        }
    }
}

static IN_ORDER: Index = Index::new("kreplay/all", |_| vec![Text::default()]).unless(|_, _| true);

static BY_NAMESPACE: Index =
    Index::new("kreplay/namespace", |object| vec![object.key().namespace().into()]).unless(|_, _| true);

static BY_LABEL: Index = Index::new("kreplay/label", |object| {
    object.labels().iter().map(|label| term(object.key().namespace(), label).into()).collect()
})
.unless(|before, after| before.labels() == after.labels());

static BY_OWNER: Index = Index::new("kreplay/owner", |object| {
    object.meta().owners.iter().map(|owner| owner_term(&owner.uid, &owner.name)).collect()
})
.unless(|before, after| before.meta().owners == after.meta().owners);

/// Files an object under its namespace and all the exact labels that its selector asks for, and
/// under each beginning of that with [`GOES_ON`].
static BY_SELECTOR: Index = Index::new("kreplay/selector", |object| {
    let Some(selector) = selector_of(object) else { return Vec::new() };
    let (mut terms, mut whole) = (Vec::new(), object.key().namespace().to_owned());
    for label in selector.exact().iter() {
        terms.push([&whole, GOES_ON].concat().into());
        whole = term(&whole, label);
    }
    terms.push(whole.into());
    terms
})
.unless(|before, after| !before.differs_at(after, "/spec"));

const GOES_ON: &str = ",";

/// A pod that does not fit its view is filed too, so that listing its node fails and does not leave it out.
static BY_NODE: Index = Index::new("kreplay/node", |pod| {
    let unfit = |_| Text::deserialize(pod.value_at("/spec/nodeName").unwrap_or_default()).unwrap_or_default();
    vec![pod.view::<Pod>().map_or_else(unfit, |pod| pod.spec.node_name.clone())]
})
.unless(|before, after| {
    let [before, after] = [before, after].map(|pod| pod.view::<Pod>().ok().map(|pod| &pod.spec.node_name));
    before.is_some() && before == after
});

impl Table {
    /// As [`Query::All`], for a caller that asks once and is not worth an index.
    pub(super) fn sorted(&self) -> Vec<&Object> {
        sorted(self.objects().collect())
    }

    /// The objects that answer `query`, sorted by key. The search may end once the `most` that are wanted are found.
    pub(super) fn select(&self, query: Query<'_>, most: usize) -> Vec<&Object> {
        let under = |index, term: &str| self.postings(index).get(term);
        let filed = match query {
            Query::All => under(IN_ORDER, ""),
            Query::InNamespace(namespace) => under(BY_NAMESPACE, namespace),
            Query::Labelled(namespace, key, value) => under(BY_LABEL, &term(namespace, (key, value))),
            Query::OwnedBy(owner) => under(BY_OWNER, &owner_term(&owner.meta().uid, owner.name())),
            Query::OnNode(node) => under(BY_NODE, node),
            Query::Indexed(index, term) => under(index, term),
            Query::Matching(namespace, selector) => {
                let by_label = selector.exact().iter().map(|label| under(BY_LABEL, &term(namespace, label)));
                let fewest = by_label.min_by_key(|filed| filed.len()).unwrap_or_else(|| under(BY_NAMESPACE, namespace));
                let mut objects = Vec::with_capacity(fewest.len().min(most));
                objects.extend(self.resolve(fewest).filter(|object| selector.matches(object.labels())).take(most));
                return objects;
            }
            Query::Selecting(object) => return self.selecting(object.key().namespace(), object.labels()),
        };
        self.resolve(filed).take(most).collect()
    }

    /// A selector that matches is filed under a subset of the labels. The subsets are
    /// walked in sorted order, and only while some selector still begins that way.
    pub(super) fn selecting(&self, namespace: &str, labels: &Labels) -> Vec<&Object> {
        let postings = self.postings(BY_SELECTOR);
        let (mut found, mut prefix) = (Vec::new(), String::with_capacity(128) + namespace);
        // For each label in the prefix: where that ends, and the labels that have yet to be tried after it.
        let mut open = Vec::new();
        let mut later = labels.iter();
        loop {
            found.extend(self.resolve(postings.get(&prefix)));
            prefix += GOES_ON;
            if !postings.get(&prefix).is_empty() {
                open.push((prefix.len(), later));
            }
            let (key, value) = loop {
                let Some((length, untried)) = open.last_mut() else {
                    found.retain(|it| selector_of(it).is_some_and(|selector| selector.matches(labels)));
                    return sorted(found);
                };
                if let Some(label) = untried.next() {
                    prefix.truncate(*length);
                    later = untried.clone();
                    break label;
                }
                open.pop();
            };
            prefix.extend([key, "=", value]);
        }
    }

    fn resolve<'a>(&'a self, filed: &'a Filed) -> impl Iterator<Item = &'a Object> {
        filed.values().map(|slot| self.object_in(*slot))
    }
}

fn term(prefix: &str, (key, value): (&str, &str)) -> String {
    [prefix, GOES_ON, key, "=", value].concat()
}

/// Objects in a hand-written trace may have no uid.
fn owner_term(uid: &Text, name: &str) -> Text {
    if uid.is_empty() { name.into() } else { uid.clone() }
}

fn sorted(mut objects: Vec<&Object>) -> Vec<&Object> {
    objects.sort_unstable_by_key(|object| object.key());
    objects
}

fn selector_of(object: &Object) -> Option<&Selector> {
    #[derive(Deserialize)]
    struct Selecting {
        spec: Spec,
    }
    #[derive(Deserialize)]
    struct Spec {
        selector: Option<Selector>,
    }
    if object.kind() == Kind::NETWORK_POLICY {
        // One that cannot be read may be about any pod.
        static ANY: LazyLock<Selector> = LazyLock::new(Selector::default);
        return Some(object.view::<NetworkPolicy>().map_or(&ANY, |policy| &policy.spec.pod_selector));
    }
    object.view::<Selecting>().ok()?.spec.selector.as_ref()
}
