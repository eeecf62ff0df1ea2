//! Kinds as discovery lists them.

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use super::Schema;
use crate::object::tree::Tree;
use crate::object::{Kind, Map, Set, Text, intern};

/// The custom kinds that kreplay's own reconcilers use, and whether each is namespaced. Traces seldom define them.
const SERVICE_CATALOG: [(Kind, bool); 7] = [
    (Kind::SERVICE_BROKER, true),
    (Kind::SERVICE_CLASS, true),
    (Kind::SERVICE_PLAN, true),
    (Kind::SERVICE_INSTANCE, true),
    (Kind::CLUSTER_SERVICE_BROKER, false),
    (Kind::CLUSTER_SERVICE_CLASS, false),
    (Kind::CLUSTER_SERVICE_PLAN, false),
];

struct Table {
    /// The kinds that are stored, in discovery's order, each with its preferred version first.
    kinds: Map<Kind, Vec<ApiResource>>,
    /// The kinds that are only questions, such as TokenReview.
    #[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only `serve` answers them"))]
    reviews: Vec<ApiResource>,
    /// The API groups that kube-apiserver itself serves.
    groups: Set<&'static str>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let entries: Vec<Value> = serde_json::from_str(include_str!("../../../schema/kubernetes/resources.json"))
        .expect("the table of kinds is JSON");
    let served: Vec<ApiResource> = entries.iter().map(ApiResource::read).collect();
    let groups = served.iter().map(|resource| resource.kind.group()).collect();
    let reviews = served.iter().filter(|resource| resource.is_review()).cloned().collect();
    let stored = served.into_iter().filter(|resource| resource.verbs.iter().any(|verb| verb == "watch"));
    let catalog =
        SERVICE_CATALOG.map(|(kind, namespaced)| ApiResource::guess("servicecatalog.k8s.io/v1beta1", kind, namespaced));
    let mut kinds: Map<Kind, Vec<ApiResource>> = Map::default();
    stored.chain(catalog).for_each(|resource| kinds.entry(resource.kind).or_default().push(resource));
    Table { kinds, reviews, groups }
});

/// A kind in one version.
#[derive(Clone)]
#[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only `serve` repeats all of discovery"))]
pub(crate) struct ApiResource {
    pub kind: Kind,
    pub api_version: &'static str,
    pub plural: Text,
    pub singular: Text,
    pub namespaced: bool,
    pub short_names: Vec<Text>,
    pub categories: Vec<Text>,
    pub verbs: Vec<Text>,
    /// Whether a deletion that is over at once is answered with the object, and not with a `Status`.
    pub returns_deleted: bool,
    /// Each by its name, with the `kind`, `group`, `version` and `verbs` that discovery gives it.
    pub subresources: Value,
    pub schema: Arc<Schema>,
    /// For a defined kind, this version's entry in the definition, without the schema. Otherwise null.
    pub defined: Value,
}

impl ApiResource {
    fn read(entry: &Value) -> Self {
        Self {
            kind: Kind::of(entry.text("/apiVersion"), entry.text("/kind")),
            api_version: intern(entry.text("/apiVersion")),
            plural: entry.text("/name").into(),
            singular: entry.text("/singularName").into(),
            namespaced: entry["namespaced"] == true,
            short_names: words(&entry["shortNames"]),
            categories: words(&entry["categories"]),
            verbs: words(&entry["verbs"]),
            returns_deleted: entry["returnsDeleted"] == true,
            subresources: entry["subresources"].clone(),
            schema: Schema::read(&entry["schema"]).into(),
            defined: Value::Null,
        }
    }

    /// A custom kind without a definition. It is taken to have a status, as most do.
    pub fn guess(api_version: &str, kind: Kind, namespaced: bool) -> Self {
        let verbs = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];
        Self {
            kind,
            api_version: intern(api_version),
            plural: guess_plural(kind).into(),
            singular: kind.name().to_lowercase().into(),
            namespaced,
            short_names: Vec::new(),
            categories: Vec::new(),
            verbs: verbs.map(Text::from).into(),
            returns_deleted: false,
            subresources: json!({"status": {"kind": kind.name(), "verbs": ["get", "patch", "update"]}}),
            schema: Schema::of_custom_resource(&Value::Null).into(),
            defined: Value::Null,
        }
    }

    #[cfg(feature = "live")]
    pub fn reviews() -> &'static [Self] {
        &TABLE.reviews
    }

    /// Whether it is a question about a user, and never exists as an object.
    pub fn is_review(&self) -> bool {
        ["authentication.k8s.io", "authorization.k8s.io"].contains(&self.kind.group())
    }

    pub fn has_subresource(&self, name: &str) -> bool {
        self.subresources.get(name).is_some()
    }

    /// Whether kubectl would take `word` for it: `Service`, `services`, `svc`, `deploy.apps`.
    pub fn is_called(&self, word: &str) -> bool {
        let names = [&self.plural, &self.singular].into_iter().chain(&self.short_names);
        is_one_of(word, self.kind, names.map(Text::as_str))
    }
}

impl Schema {
    /// The schema that a kind with these `versions` has for `api_version`, or else for its preferred version.
    pub fn of<'a>(versions: &'a [ApiResource], api_version: &str) -> &'a Self {
        let exact = versions.iter().find(|resource| resource.api_version == api_version);
        exact.or(versions.first()).map_or(Self::any_object(), |resource| &resource.schema)
    }
}

/// What is known of a kind without a store, and so without its definition.
impl Kind {
    pub(crate) fn all_built_in() -> impl Iterator<Item = Self> {
        TABLE.kinds.keys().copied()
    }

    /// The versions of a built-in kind, the preferred one first. Other kinds have none.
    pub(crate) fn built_in_versions(self) -> &'static [ApiResource] {
        TABLE.kinds.get(&self).map_or(&[], Vec::as_slice)
    }

    /// A built-in kind in its preferred version.
    pub(crate) fn built_in(self) -> Option<&'static ApiResource> {
        self.built_in_versions().first()
    }

    /// Whether the kind comes from a CustomResourceDefinition, whose group must have a dot.
    pub(crate) fn is_custom(self) -> bool {
        self.group().contains('.') && !TABLE.groups.contains(self.group())
    }

    /// The resource's name in URLs.
    pub(crate) fn plural(self) -> String {
        self.built_in().map_or_else(|| guess_plural(self), |resource| resource.plural.to_string())
    }

    /// As [`ApiResource::is_called`].
    pub(crate) fn is_called(self, word: &str) -> bool {
        match self.built_in() {
            Some(resource) => resource.is_called(word),
            None => is_one_of(word, self, [guess_plural(self).as_str()]),
        }
    }

    /// The built-in kind of its group that this is a misspelling of.
    pub(crate) fn likely_meant(self) -> Option<Self> {
        let distance =
            |other: &Self| strsim::damerau_levenshtein(&self.name().to_lowercase(), &other.name().to_lowercase());
        let others = self.built_in().is_none().then(Self::all_built_in);
        others?.find(|kind| kind.group() == self.group() && distance(kind) <= 2)
    }
}

/// Whether `word` is the name of `kind` or one of its `aliases`, with or without the group.
fn is_one_of<'a>(word: &str, kind: Kind, aliases: impl IntoIterator<Item = &'a str>) -> bool {
    let (name, group) = word.split_once('.').unwrap_or((word, kind.group()));
    group.eq_ignore_ascii_case(kind.group())
        && aliases.into_iter().chain([kind.name()]).any(|alias| alias.eq_ignore_ascii_case(name))
}

/// The regular English plural, which is what nearly every definition chooses.
fn guess_plural(kind: Kind) -> String {
    let singular = kind.name().to_lowercase();
    if singular.ends_with("endpoints") {
        return singular;
    }
    match singular.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if singular.ends_with(['s', 'x']) => singular + "es",
        _ => singular + "s",
    }
}

pub(super) fn words(list: &Value) -> Vec<Text> {
    list.items("").iter().filter_map(Value::as_str).map(Text::from).collect()
}
