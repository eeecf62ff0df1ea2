//! What a log shows of the policy that it was kept under.

use std::time::Duration;

use crate::error::Error;
use crate::object::json::Cursor;
use crate::object::{Header, Key, Kind, Map, Object, Set, Time};
use crate::trace::formats::audit::{Entry, ObjectRef};
use crate::trace::request::Verb;

/// How soon a write to a status follows the write that calls for it.
const STATUS_DELAY: Duration = Duration::from_secs(10);

/// How the users of the scheduler and the controllers begin.
const CONTROL_PLANE: [&str; 2] = ["system:kube-", "system:serviceaccount:kube-system:"];

#[derive(Default)]
pub(in crate::trace) struct Policy {
    /// The resources with a write that succeeded, by group and name, and their kinds where a body tells.
    resources: Map<(String, String), Option<Kind>>,
    /// The kinds in the baseline, which may be those of resources that are logged without bodies.
    pub listed: Set<Kind>,
    pub has_any_body: bool,
    /// Whether the log has the cluster's first moments, and so the creation of everything.
    pub has_cluster_start: bool,
    pub is_gke: bool,
    has_system_endpoints: bool,
    statuses: Statuses,
}

/// The writes to statuses that the log has, and those that it should have.
#[derive(Default)]
struct Statuses {
    has_any: bool,
    has_kubelet_on_pod: bool,
    has_kubelet_on_node: bool,
    /// The first sign that a kubelet had a pod to report on.
    first_pod_on_node: Option<Time>,
    /// The first write after which a controller updates a status.
    first_controller_write: Option<Time>,
    lacks_all: bool,
    lacks_pods: bool,
    lacks_nodes: bool,
}

impl Statuses {
    fn see(&mut self, time: Time, entry: &Entry) {
        let earliest = |known: Option<Time>| Some(known.map_or(time, |known| known.min(time)));
        let may_be_kubelet = !CONTROL_PLANE.iter().any(|start| entry.user.starts_with(start));
        match (entry.target.resource.as_str(), entry.target.subresource.as_str()) {
            (resource, "status") => {
                self.has_any = true;
                self.has_kubelet_on_pod |= may_be_kubelet && resource == "pods";
                self.has_kubelet_on_node |= may_be_kubelet && resource == "nodes";
            }
            ("pods", "binding") => self.first_pod_on_node = earliest(self.first_pod_on_node),
            ("pods", "") if entry.user.starts_with("system:node:") => {
                self.first_pod_on_node = earliest(self.first_pod_on_node);
            }
            ("pods" | "replicasets", "")
                if [":replicaset-controller", ":deployment-controller"].iter().any(|end| entry.user.ends_with(end)) =>
            {
                self.first_controller_write = earliest(self.first_controller_write);
            }
            _ => {}
        }
    }
}

impl Policy {
    pub(super) fn see(&mut self, time: Time, entry: &Entry) {
        if !entry.succeeded() {
            return;
        }
        let ObjectRef { api_group, resource, subresource, namespace, name, .. } = &entry.target;
        self.has_any_body |= entry.request.is_some() || entry.response.is_some();
        self.has_cluster_start |= entry.creates() && resource == "namespaces" && name == "kube-system";
        // The policies that drop these go by the user, so another's write proves nothing.
        let is_controller =
            entry.user.ends_with(":endpoint-controller") || entry.user == "system:kube-controller-manager";
        self.has_system_endpoints |=
            is_controller && entry.verb == Verb::Update && resource == "endpoints" && namespace == "kube-system";
        self.statuses.see(time, entry);

        let kind = self.resources.entry((api_group.clone(), resource.clone())).or_default();
        if let (None, Some(response), "" | "status") = (&kind, &entry.response, subresource.as_str()) {
            let object = Header::read(&mut Cursor::new(response.as_bytes())).ok();
            let object = object.filter(|object| !object.name.is_empty() && !object.api_version.starts_with("meta.k8s"));
            *kind = object.map(|object| Kind::of(&object.api_version, &object.kind));
        }
    }

    /// Decides which statuses are left out of a log that ends at `end`. A quiet log alone is no sign of that,
    /// except on GKE, where it is the default.
    pub(super) fn conclude(&mut self, end: Time) {
        let statuses = &mut self.statuses;
        let is_overdue = |cause: Option<Time>| cause.is_some_and(|cause| cause + STATUS_DELAY < end);
        let expects_kubelets = is_overdue(statuses.first_pod_on_node) || (self.is_gke && !statuses.has_kubelet_on_node);
        statuses.lacks_all = !statuses.has_any && (expects_kubelets || is_overdue(statuses.first_controller_write));
        statuses.lacks_pods = statuses.lacks_all || (expects_kubelets && !statuses.has_kubelet_on_pod);
        statuses.lacks_nodes = statuses.lacks_pods && !statuses.has_kubelet_on_node;
    }

    /// What the log evidently leaves out, and how to get it.
    pub fn warnings(&self) -> impl Iterator<Item = Error> {
        let statuses = self.statuses.lacks_pods.then(|| {
            let whose = if self.statuses.lacks_all { "any status" } else { "the status of pods by their kubelets" };
            Error::new(format!("this audit log leaves out the writes to {whose}"))
                .note("the objects whose status may be stale are unknown, and nothing is concluded from them")
                .help(match self.is_gke {
                    true => {
                        "turn on the Data Access logs `DATA_WRITE` of the Kubernetes Engine API, and export them too"
                    }
                    false => {
                        "log `pods/status`, `nodes/status` and every other `status` at the level `Request` or above"
                    }
                })
        });
        let kinds = self.listed.iter().filter(|kind| **kind != Kind::EVENT && self.omits(**kind)).map(|kind| {
            Error::new(format!(
                "this audit log has no write to {}, so those of the baseline are unknown",
                kind.plural()
            ))
            .help(format!("if the audit policy drops them, log `{}` at the level `RequestResponse`", kind.plural()))
        });
        statuses.into_iter().chain(kinds)
    }

    pub fn has_any_write(&self) -> bool {
        !self.resources.is_empty()
    }

    /// The kinds of which a write's result was logged.
    pub fn kinds_with_bodies(&self) -> Set<Kind> {
        self.resources.values().flatten().copied().collect()
    }

    /// The kind of a resource: as a body gave it, as it is built in, or else as its name suggests.
    pub fn kind_of(&self, target: &ObjectRef) -> Kind {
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

    pub fn omits_status(&self, kind: Kind) -> bool {
        match kind {
            Kind::POD => self.statuses.lacks_pods,
            Kind::NODE => self.statuses.lacks_nodes,
            _ => self.statuses.lacks_all,
        }
    }

    /// Whether writes to this object may be missing.
    pub(super) fn may_omit(&self, object: &Object) -> bool {
        let has_live_status = || match object.kind() {
            Kind::SERVICE => object.value_at("/spec/type").is_some_and(|r#type| r#type == "LoadBalancer"),
            Kind::NAMESPACE => object.meta().is_terminating(),
            _ => object.value_at("/status").is_some(),
        };
        self.may_omit_endpoints(object.key()) || (self.omits_status(object.kind()) && has_live_status())
    }

    /// Managed clusters leave out the Endpoints of `kube-system`, which once served as locks.
    fn may_omit_endpoints(&self, key: &Key) -> bool {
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
