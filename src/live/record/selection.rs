//! From the names of contexts, namespaces and kinds to the watches that record them.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::follow::{Contents, Server, Watch};
use crate::error::{Error, Result};
use crate::live::connection::Kubeconfig;
use crate::live::discovery::{Resource, connect};
use crate::live::process::random_key;
use crate::object::views::NODE_LEASE_NAMESPACE;
use crate::object::{Cluster, Kind, Map};
use crate::store::redact::Digests;
use crate::trace::Scope;

const DEFAULT: &str = "default";

/// What the built-in reconcilers read, and what causes incidents, by group. `deploy/recorder.yaml` has the same.
const DEFAULT_KINDS: [(&str, &str); 17] = [
    ("", "namespaces nodes pods services endpoints replicationcontrollers events configmaps serviceaccounts"),
    ("", "persistentvolumeclaims persistentvolumes resourcequotas limitranges"),
    ("admissionregistration.k8s.io", "mutatingwebhookconfigurations validatingwebhookconfigurations"),
    ("admissionregistration.k8s.io", "mutatingadmissionpolicies mutatingadmissionpolicybindings"),
    ("admissionregistration.k8s.io", "validatingadmissionpolicies validatingadmissionpolicybindings"),
    ("apiextensions.k8s.io", "customresourcedefinitions"),
    ("apps", "deployments replicasets statefulsets daemonsets controllerrevisions"),
    ("autoscaling", "horizontalpodautoscalers"),
    ("batch", "jobs cronjobs"),
    ("coordination.k8s.io", "leases"),
    ("discovery.k8s.io", "endpointslices"),
    ("networking.k8s.io", "ingresses ingressclasses networkpolicies"),
    ("node.k8s.io", "runtimeclasses"),
    ("policy", "poddisruptionbudgets"),
    ("rbac.authorization.k8s.io", "roles rolebindings clusterroles clusterrolebindings"),
    ("scheduling.k8s.io", "priorityclasses"),
    ("storage.k8s.io", "storageclasses"),
];

/// Where the Leases of the nodes and of the control plane are. Those of other programs change too often.
const LEASE_NAMESPACES: [&str; 2] = [NODE_LEASE_NAMESPACE, "kube-system"];

/// A shorter key could be guessed along with a value.
const MIN_KEY_BYTES: usize = 16;

/// What to record.
pub(crate) struct Selection {
    pub kubeconfig: Option<PathBuf>,
    pub contexts: Vec<String>,
    pub namespaces: Vec<String>,
    pub kinds: Vec<String>,
    pub secret_data: bool,
    pub digest_key: Option<PathBuf>,
}

impl Selection {
    pub(super) async fn watches(&self) -> Result<Vec<Watch>> {
        let is_label = |name: &&String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if let Some(name) = self.namespaces.iter().find(|name| !is_label(name)) {
            return Err(Error::new(format!("`{name}` cannot be the name of a namespace")));
        }
        let mut contexts: Vec<Option<&str>> = self.contexts.iter().map(|name| Some(name.as_str())).collect();
        contexts.extend(contexts.is_empty().then_some(None));
        let digests = Digests::new(&self.digest_key.as_deref().map_or_else(|| Ok(random_key()?.into()), stored_key)?);

        let mut watches = Map::default();
        for &context in &contexts {
            let cluster = Cluster::named(context.filter(|_| contexts.len() > 1).unwrap_or_default());
            let kubeconfig = self.kubeconfig.as_ref().map(|path| Kubeconfig::at(path, context));
            let (connection, mut served) = connect(kubeconfig.unwrap_or_else(|| Kubeconfig::found(context))).await?;
            let server = Rc::new(Server::new(connection));
            served.retain(|resource| resource.watchable);
            for word in &self.kinds {
                for resource in called(word, &served)? {
                    for namespace in self.namespaces_of(resource, word) {
                        let scope = Scope::kind(cluster, resource.kind).in_namespace(namespace);
                        let contents = self.contents(resource, &digests);
                        watches.insert(scope.clone(), Watch::new(server.clone(), scope, resource, contents));
                    }
                }
            }
        }
        let scopes: Vec<Scope> = watches.keys().cloned().collect();
        watches.retain(|scope, _| !scopes.iter().any(|wider| wider != scope && wider.contains(scope)));
        Ok(watches.into_values().collect())
    }

    /// An empty name stands for all.
    fn namespaces_of(&self, resource: &Resource, word: &str) -> Vec<&str> {
        match &self.namespaces[..] {
            _ if word == DEFAULT && resource.kind == Kind::LEASE => LEASE_NAMESPACES.into(),
            chosen @ [_, ..] if resource.namespaced => chosen.iter().map(String::as_str).collect(),
            _ => vec![""],
        }
    }

    fn contents(&self, resource: &Resource, digests: &Digests) -> Contents {
        let is_hidden = match resource.kind {
            Kind::SECRET => !self.secret_data,
            Kind::CONFIG_MAP => !self.kinds.iter().any(|word| resource.is_called(word)),
            _ => false,
        };
        if is_hidden { Contents::Hidden(digests.clone()) } else { Contents::Whole }
    }
}

/// The resource that kubectl would take `word` for, or those of the default ones that the cluster has.
fn called<'a>(word: &str, served: &'a [Resource]) -> Result<Vec<&'a Resource>> {
    if word == DEFAULT {
        let find = |group, plural| served.iter().find(|served| served.kind.group() == group && served.plural == plural);
        let of_group =
            |(group, plurals): (_, &'static str)| plurals.split(' ').filter_map(move |plural| find(group, plural));
        return Ok(DEFAULT_KINDS.into_iter().flat_map(of_group).collect());
    }
    let unknown = || {
        Error::new(format!("the cluster has no kind `{word}` that can be watched"))
            .help("`kubectl api-resources --verbs=watch` lists those that it has")
            .suggest(word, served.iter().map(|served| served.plural.as_str()))
    };
    Ok(vec![served.iter().find(|served| served.is_called(word)).ok_or_else(unknown)?])
}

/// The key in the file at `path`, which is made if there is none.
fn stored_key(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Ok(key) if key.len() >= MIN_KEY_BYTES => Ok(key),
        Ok(_) => Err(Error::new(format!("a key has at least {MIN_KEY_BYTES} bytes")).help("name a new file")),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let (key, mut options) = (random_key()?, OpenOptions::new());
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            let written = options.write(true).create_new(true).open(path).and_then(|mut file| file.write_all(&key));
            written.map(|()| key.into()).map_err(|error| Error::unwritable(path, error))
        }
        Err(error) => Err(Error::new(error)),
    }
    .map_err(|error| error.at(path.display()))
}
