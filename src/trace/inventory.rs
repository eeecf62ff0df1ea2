//! Which kinds a trace has, and whose writes it shows.

use super::event::{Fact, Scope};
use crate::object::{Cluster, Kind, Map, Object, Set};

/// Recognises what the real counterpart of a reconciler has written.
pub(crate) struct Marker {
    pub name: &'static str,
    pub is_mark: Box<dyn Fn(&Object) -> bool>,
}

/// What a trace covers. Its scopes are widened to all namespaces.
#[derive(Clone, Default)]
pub(crate) struct Inventory {
    /// The scopes of which anything at all was recorded.
    pub(super) seen: Set<Scope>,
    /// The scopes that are known whole at some time.
    pub(super) listed: Set<Scope>,
    /// The scopes in which an object is unknown at some time.
    pub(super) unknown: Set<Scope>,
    /// The markers that found a mark, and the kinds that they found one on.
    pub marks: Set<(&'static str, Cluster, Kind)>,
    /// The positions of the markers that have not, for each kind of which there is an object.
    missing: Map<(Cluster, Kind), Vec<usize>>,
}

impl Inventory {
    /// The clusters that have any event, in the order of their first.
    pub fn clusters(&self) -> impl Iterator<Item = Cluster> {
        self.seen.iter().map(|scope| scope.cluster)
    }

    /// The kinds that have any event.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.seen.iter().chain(&self.unknown).filter_map(|scope| scope.kind)
    }

    /// Whether the trace shows an object of `kind`, or that there is none.
    pub fn has_seen(&self, cluster: Cluster, kind: Kind) -> bool {
        self.seen.contains(&Scope::kind(cluster, kind)) || self.has_listed(cluster, kind)
    }

    /// Whether `kind` is known whole at some time, in at least one namespace.
    pub fn has_listed(&self, cluster: Cluster, kind: Kind) -> bool {
        self.listed.contains(&Scope::kind(cluster, kind)) || self.listed.contains(&Scope::cluster(cluster))
    }

    /// Whether objects of `kind` are written, and the trace never shows one.
    pub fn lacks_bodies(&self, cluster: Cluster, kind: Kind) -> bool {
        self.unknown.contains(&Scope::kind(cluster, kind)) && !self.has_seen(cluster, kind)
    }

    pub(super) fn see(&mut self, fact: &Fact, markers: &[Marker]) {
        let widened = |scope: &Scope| scope.clone().in_namespace("");
        match fact {
            // A deletion that was logged without a body shows no more of its kind than any other such write.
            Fact::Deleted(object) if is_mere_name(object) => {
                self.unknown.insert(Scope::kind(object.key().cluster(), object.kind()));
            }
            Fact::Added(object) | Fact::Modified(object) | Fact::Deleted(object) => {
                let (cluster, kind) = (object.key().cluster(), object.kind());
                let missing = self.missing.entry((cluster, kind)).or_insert_with(|| {
                    self.seen.insert(Scope::kind(cluster, kind));
                    (0..markers.len()).collect()
                });
                for found in missing.extract_if(.., |index| (markers[*index].is_mark)(object)) {
                    self.marks.insert((markers[found].name, cluster, kind));
                }
            }
            Fact::Listed(scope) => {
                self.seen.insert(widened(scope));
                self.listed.insert(widened(scope));
            }
            Fact::Bookmark(scope @ Scope { kind: Some(_), .. }) => drop(self.seen.insert(widened(scope))),
            Fact::Unknown(key) => drop(self.unknown.insert(Scope::kind(key.cluster(), key.kind()))),
            _ => {}
        }
    }
}

fn is_mere_name(object: &Object) -> bool {
    let is_name = |key: &str| matches!(key, "apiVersion" | "kind" | "metadata" | "name" | "namespace" | "uid");
    object.outlined().members().all(|member| is_name(&member.key))
}
