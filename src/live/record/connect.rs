//! From a kubeconfig and the names of kinds to the watches that record them.

use std::time::Duration;

use futures_util::future::join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResource;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

use super::Recording;
use super::follow::{Watch, explain};
use crate::error::{Error, Result};
use crate::object::{Cluster, Kind, Map};
use crate::trace::Scope;

/// What the built-in reconcilers read, and what explains an incident.
const DEFAULT_KINDS: [Kind; 14] = [
    Kind::NAMESPACE,
    Kind::NODE,
    Kind::LEASE,
    Kind::POD,
    Kind::SERVICE,
    Kind::ENDPOINTS,
    Kind::ENDPOINT_SLICE,
    Kind::DEPLOYMENT,
    Kind::REPLICA_SET,
    Kind::REPLICATION_CONTROLLER,
    Kind::STATEFUL_SET,
    Kind::DAEMON_SET,
    Kind::JOB,
    Kind::EVENT,
];

/// Where the only leases are that are recorded by default. Those of leader elections change every other second.
const NODE_LEASES: &str = "kube-node-lease";

const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(30);

/// A resource that can be listed and watched.
struct Served {
    kind: Kind,
    api_version: String,
    resource: APIResource,
}

pub(super) async fn watches(recording: &Recording) -> Result<Vec<Watch>> {
    let is_label = |name: &&String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if let Some(name) = recording.namespaces.iter().find(|name| !is_label(name)) {
        return Err(Error::new(format!("`{name}` cannot be the name of a namespace")));
    }
    let mut contexts: Vec<Option<&str>> = recording.contexts.iter().map(|name| Some(name.as_str())).collect();
    contexts.extend(contexts.is_empty().then_some(None));

    let mut watches = Map::default();
    for context in &contexts {
        let cluster = Cluster::named(context.filter(|_| contexts.len() > 1).unwrap_or_default());
        let (client, served) = discover(recording, *context).await?;
        for word in &recording.kinds {
            for served in called(word, &served)? {
                let namespaces = match &recording.namespaces[..] {
                    _ if word == "default" && served.kind == Kind::LEASE => vec![NODE_LEASES],
                    chosen @ [_, ..] if served.resource.namespaced => chosen.iter().map(String::as_str).collect(),
                    _ => vec![""],
                };
                for namespace in namespaces {
                    let scope = Scope::kind(cluster, served.kind).in_namespace(namespace);
                    let (api_version, resource) = (&served.api_version, &served.resource.name);
                    let watch = Watch::new(client.clone(), scope.clone(), api_version, resource, recording.secret_data);
                    watches.insert(scope, watch);
                }
            }
        }
    }
    let scopes: Vec<Scope> = watches.keys().cloned().collect();
    watches.retain(|scope, _| !scopes.iter().any(|wider| wider != scope && wider.contains(scope)));
    Ok(watches.into_values().collect())
}

async fn discover(recording: &Recording, context: Option<&str>) -> Result<(Client, Vec<Served>)> {
    let config = config(recording, context).await.map_err(|error| {
        error.help("give a kubeconfig with --kubeconfig or $KUBECONFIG, and one of its contexts with --context")
    })?;
    let server = config.cluster_url.to_string();
    let unreachable = |problem: String| {
        let error = Error::new(format!("cannot reach the cluster at {server}: {problem}"));
        error.help("see whether `kubectl get namespaces` works with this kubeconfig")
    };
    let client = Client::try_from(config).map_err(|error| unreachable(explain(&error)))?;
    match tokio::time::timeout(DISCOVERY_TIMEOUT, served(&client)).await {
        Ok(served) => Ok((client, served.map_err(|error| unreachable(explain(&error)))?)),
        Err(_) => Err(unreachable("it does not answer".into())),
    }
}

async fn config(recording: &Recording, context: Option<&str>) -> Result<Config> {
    let options = KubeConfigOptions { context: context.map(String::from), ..KubeConfigOptions::default() };
    let config = match &recording.kubeconfig {
        Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path).map_err(Error::new)?, &options).await,
        // Only with no word of a kubeconfig may it fall back on the cluster that it runs in.
        None if context.is_none() && std::env::var_os("KUBECONFIG").is_none() => {
            return Config::infer().await.map_err(Error::new);
        }
        None => Config::from_kubeconfig(&options).await,
    };
    config.map_err(Error::new)
}

/// The core group's resources, then those of each other group in its preferred version first.
async fn served(client: &Client) -> kube::Result<Vec<Served>> {
    let groups = client.list_api_groups().await?.groups;
    let versions = groups.iter().flat_map(|group| {
        let others = group.versions.iter().filter(|version| Some(*version) != group.preferred_version.as_ref());
        group.preferred_version.iter().chain(others)
    });
    let others = join_all(versions.map(|version| client.list_api_group_resources(&version.group_version))).await;

    let mut served = Vec::new();
    // A group whose own server is down must not stop the recording of an incident.
    for list in [client.list_core_api_resources("v1").await?].into_iter().chain(others.into_iter().flatten()) {
        let watchable = list.resources.into_iter().filter(|resource| resource.verbs.iter().any(|verb| verb == "watch"));
        served.extend(watchable.filter(|resource| !resource.name.contains('/')).map(|resource| Served {
            kind: Kind::of(&list.group_version, &resource.kind),
            api_version: list.group_version.clone(),
            resource,
        }));
    }
    Ok(served)
}

/// The resource that kubectl would take `word` for, or the default ones.
fn called<'a>(word: &str, served: &'a [Served]) -> Result<Vec<&'a Served>> {
    if word == "default" {
        return Ok(DEFAULT_KINDS.iter().filter_map(|kind| served.iter().find(|served| served.kind == *kind)).collect());
    }
    let is_meant = |served: &&Served| {
        let APIResource { name, singular_name, kind, short_names, .. } = &served.resource;
        let mut names = [name, singular_name, kind].into_iter().chain(short_names.iter().flatten());
        names.any(|name| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&served.kind.qualify(name)))
    };
    let unknown = || {
        let error = Error::new(format!("the cluster has no kind `{word}` that can be watched"));
        match crate::error::nearest(word, served.iter().map(|served| served.resource.name.as_str())) {
            Some(nearest) => error.help(format!("did you mean `{nearest}`?")),
            None => error.help("`kubectl api-resources --verbs=watch` lists those that it has"),
        }
    };
    Ok(vec![served.iter().find(is_meant).ok_or_else(unknown)?])
}
