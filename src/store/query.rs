//! Finding objects of one kind, at a cost that follows the answer and not the store.

use serde::Deserialize;

use super::index::Index;
use super::table::Table;
use crate::object::views::Pod;
use crate::object::{Key, Labels, Object, Selector, Text, json};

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
    /// Those in an object's namespace whose `spec.selector` matches its labels.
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
    object.labels().iter().map(|label| term(object.key().namespace(), label)).collect()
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
    let (mut terms, mut whole) = (Vec::new(), Text::from(object.key().namespace()));
    for label in selector.exact().iter() {
        terms.push([&whole, GOES_ON].concat().into());
        whole = term(&whole, label);
    }
    terms.push(whole);
    terms
})
.unless(|before, after| !before.differs_at(after, "/spec"));

const GOES_ON: &str = ",";

/// With `-n` nothing else reads most pods, so they are not decoded for this.
static BY_NODE: Index = Index::new("kreplay/node", |pod| {
    let read = || {
        let outlined = pod.outlined();
        json::text(json::members_of(outlined.member("spec")?).find(|(key, _)| key == "nodeName")?.1).ok()
    };
    vec![pod.decoded_view::<Pod>().map(|pod| pod.spec.node_name.clone()).or_else(read).unwrap_or_default()]
});

impl Table {
    /// As [`Query::All`], for a caller that asks once and is not worth an index.
    pub(super) fn sorted(&self) -> Vec<&Object> {
        sorted(self.objects().collect())
    }

    pub(super) fn select(&self, query: Query<'_>) -> Vec<&Object> {
        let filed = |index, term: &str| self.postings(index).get(term);
        match query {
            Query::All => self.resolve(filed(IN_ORDER, "")).collect(),
            Query::InNamespace(namespace) => self.resolve(filed(BY_NAMESPACE, namespace)).collect(),
            Query::Labelled(namespace, key, value) => {
                self.resolve(filed(BY_LABEL, &term(namespace, (key, value)))).collect()
            }
            Query::OwnedBy(owner) => {
                self.resolve(filed(BY_OWNER, &owner_term(&owner.meta().uid, owner.name()))).collect()
            }
            Query::OnNode(node) => self.resolve(filed(BY_NODE, node)).collect(),
            Query::Indexed(index, term) => self.resolve(filed(index, term)).collect(),
            Query::Matching(namespace, selector) => {
                let by_label = selector.exact().iter().map(|label| filed(BY_LABEL, &term(namespace, label)));
                let fewest = by_label.min_by_key(|keys| keys.len()).unwrap_or_else(|| filed(BY_NAMESPACE, namespace));
                self.resolve(fewest).filter(|object| selector.matches(object.labels())).collect()
            }
            Query::Selecting(object) => self.selecting(object.key().namespace(), object.labels()),
        }
    }

    /// A selector that matches is filed under a subset of the labels. The subsets are
    /// walked in sorted order, and only while some selector still begins that way.
    pub(super) fn selecting(&self, namespace: &str, labels: &Labels) -> Vec<&Object> {
        let postings = self.postings(BY_SELECTOR);
        let pairs: Vec<_> = labels.iter().collect();
        let mut found = Vec::new();
        let mut prefixes = vec![(Text::from(namespace), 0)];
        while let Some((prefix, next)) = prefixes.pop() {
            found.extend(self.resolve(postings.get(&prefix)));
            if next < pairs.len() && !postings.get(&[&prefix, GOES_ON].concat()).is_empty() {
                let later = pairs.iter().enumerate().skip(next);
                prefixes.extend(later.map(|(index, label)| (term(&prefix, *label), index + 1)));
            }
        }
        found.retain(|candidate| selector_of(candidate).is_some_and(|selector| selector.matches(labels)));
        sorted(found)
    }

    fn resolve<'a>(&'a self, keys: impl IntoIterator<Item = &'a Key>) -> impl Iterator<Item = &'a Object> {
        keys.into_iter().filter_map(|key| self.get(key)).map(|entry| &entry.object)
    }
}

fn term(prefix: &str, (key, value): (&str, &str)) -> Text {
    [prefix, ",", key, "=", value].concat().into()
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
    object.view::<Selecting>().ok()?.spec.selector.as_ref()
}
