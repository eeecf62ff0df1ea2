//! What a log shows of the policy that it was kept under.

use super::entry::{Entry, Target};
use crate::object::json::Cursor;
use crate::object::{Header, Key, Kind, Map, Set};

#[derive(Default)]
pub(super) struct Policy {
    /// The resources with a write that succeeded, by group and name, and their kinds where a body tells.
    resources: Map<(String, String), Option<Kind>>,
    /// The kinds in the baseline, which may be those of resources that are logged without bodies.
    pub listed: Set<Kind>,
    pub has_any_body: bool,
    /// Whether the log has the cluster's first moments, and so the creation of everything.
    pub has_birth: bool,
    has_system_endpoints: bool,
}

impl Policy {
    pub fn see(&mut self, entry: &Entry) {
        if !entry.succeeded() {
            return;
        }
        let Target { api_group, resource, subresource, namespace, name, .. } = &entry.target;
        self.has_any_body |= entry.request.is_some() || entry.response.is_some();
        self.has_birth |= entry.creates() && resource == "namespaces" && name == "kube-system";
        self.has_system_endpoints |= !entry.creates() && resource == "endpoints" && namespace == "kube-system";

        let kind = self.resources.entry((api_group.clone(), resource.clone())).or_default();
        if let (None, Some(response), "" | "status") = (&kind, &entry.response, subresource.as_str()) {
            let object = Header::read(&mut Cursor::new(response.as_bytes())).ok();
            let object = object.filter(|object| !object.name.is_empty() && !object.api_version.starts_with("meta.k8s"));
            *kind = object.map(|object| Kind::of(&object.api_version, &object.kind));
        }
    }

    pub fn has_any_write(&self) -> bool {
        !self.resources.is_empty()
    }

    /// The kinds of which a write's result was logged.
    pub fn kinds_with_bodies(&self) -> Set<Kind> {
        self.resources.values().flatten().copied().collect()
    }

    /// The kind of a resource: as a body gave it, as it is built in, or else as its name suggests.
    pub fn kind_of(&self, target: &Target) -> Kind {
        let logged = self.resources.get(&(target.api_group.clone(), target.resource.clone())).copied().flatten();
        let is_meant = |kind: &Kind| kind.group() == target.api_group && kind.plural() == target.resource;
        logged.or_else(|| self.listed.iter().copied().chain(Kind::all_built_in()).find(is_meant)).unwrap_or_else(|| {
            let mut name = singular(&target.resource);
            name.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
            Kind::of(&target.group_version(), &name)
        })
    }

    /// Whether `kind` has surely been written, and the log says nothing of it. Of most kinds,
    /// silence may well mean that nothing happened.
    pub fn omits(&self, kind: Kind) -> bool {
        let is_written = |kind: Kind| self.resources.contains_key(&(kind.group().to_owned(), kind.plural()));
        !is_written(kind)
            && match kind {
                Kind::LEASE | Kind::EVENT => true,
                Kind::ENDPOINTS => is_written(Kind::ENDPOINT_SLICE),
                Kind::ENDPOINT_SLICE => is_written(Kind::ENDPOINTS),
                _ => false,
            }
    }

    /// Whether writes to this object may be missing. Managed clusters leave out the Endpoints of
    /// `kube-system`, which once served as locks.
    pub fn may_omit(&self, key: &Key) -> bool {
        key.kind() == Kind::ENDPOINTS && key.namespace() == "kube-system" && !self.has_system_endpoints
    }
}

fn singular(plural: &str) -> String {
    match plural.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None if plural.ends_with("sses") || plural.ends_with("xes") => plural[..plural.len() - 2].into(),
        None => plural.strip_suffix('s').unwrap_or(plural).into(),
    }
}
