//! From a kubeconfig and the names of kinds to the watches that record them.

use kube::Config;
use kube::config::KubeConfigOptions;

use super::Recording;
use super::follow::Watch;
use crate::error::{Error, Result};
use crate::live::discovery::{Resource, connect};
use crate::live::read_config;
use crate::object::views::NODE_LEASE_NAMESPACE;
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
        let (client, mut served) = connect(config(recording, *context).await?).await?;
        served.retain(|resource| resource.watchable);
        for word in &recording.kinds {
            for served in called(word, &served)? {
                let namespaces = match &recording.namespaces[..] {
                    // The Leases of leader elections change every other second.
                    _ if word == "default" && served.kind == Kind::LEASE => vec![NODE_LEASE_NAMESPACE],
                    chosen @ [_, ..] if served.namespaced => chosen.iter().map(String::as_str).collect(),
                    _ => vec![""],
                };
                for namespace in namespaces {
                    let scope = Scope::kind(cluster, served.kind).in_namespace(namespace);
                    let watch = Watch::new(client.clone(), scope.clone(), served, recording.secret_data);
                    watches.insert(scope, watch);
                }
            }
        }
    }
    let scopes: Vec<Scope> = watches.keys().cloned().collect();
    watches.retain(|scope, _| !scopes.iter().any(|wider| wider != scope && wider.contains(scope)));
    Ok(watches.into_values().collect())
}

async fn config(recording: &Recording, context: Option<&str>) -> Result<Config> {
    let options = KubeConfigOptions { context: context.map(String::from), ..KubeConfigOptions::default() };
    let config = match &recording.kubeconfig {
        Some(path) => read_config(path, context).await,
        // Only with no word of a kubeconfig may it fall back on the cluster that it runs in.
        None if context.is_none() && std::env::var_os("KUBECONFIG").is_none() => {
            Config::infer().await.map_err(Error::new)
        }
        None => Config::from_kubeconfig(&options).await.map_err(Error::new),
    };
    config.map_err(|error| {
        error.help("give a kubeconfig with --kubeconfig or $KUBECONFIG, and one of its contexts with --context")
    })
}

/// The resource that kubectl would take `word` for, or the default ones.
fn called<'a>(word: &str, served: &'a [Resource]) -> Result<Vec<&'a Resource>> {
    if word == "default" {
        return Ok(DEFAULT_KINDS.iter().filter_map(|kind| served.iter().find(|served| served.kind == *kind)).collect());
    }
    let unknown = || {
        Error::new(format!("the cluster has no kind `{word}` that can be watched"))
            .help("`kubectl api-resources --verbs=watch` lists those that it has")
            .suggest(word, served.iter().map(|served| served.plural.as_str()))
    };
    Ok(vec![served.iter().find(|served| served.is_called(word)).ok_or_else(unknown)?])
}
