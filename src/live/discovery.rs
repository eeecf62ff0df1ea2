//! The kinds that a real API server serves.

use std::time::Duration;

use futures_util::future::join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResource;
use kube::Client;

use super::connection::{Connection, Kubeconfig};
use crate::error::{Error, Result};
use crate::object::Kind;

const TIMEOUT: Duration = Duration::from_secs(30);

/// A kind in one version.
pub(super) struct Resource {
    pub kind: Kind,
    pub api_version: String,
    pub plural: String,
    pub namespaced: bool,
    pub watchable: bool,
    other_names: Vec<String>,
}

impl Resource {
    fn new(api_version: &str, entry: APIResource) -> Self {
        Self {
            kind: Kind::of(api_version, &entry.kind),
            api_version: api_version.into(),
            plural: entry.name,
            namespaced: entry.namespaced,
            watchable: entry.verbs.iter().any(|verb| verb == "watch"),
            other_names: [entry.singular_name, entry.kind]
                .into_iter()
                .chain(entry.short_names.into_iter().flatten())
                .collect(),
        }
    }

    /// Whether kubectl would take `word` for it.
    pub fn is_called(&self, word: &str) -> bool {
        let mut names = self.other_names.iter().chain([&self.plural]);
        names.any(|name| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&self.kind.qualify(name)))
    }

    /// The path of its objects in a version: in `namespace` if they have one, and in all if that is empty.
    pub fn path(&self, api_version: &str, namespace: &str) -> String {
        let root = if self.kind.group().is_empty() { "api" } else { "apis" };
        let scope =
            if self.namespaced && !namespace.is_empty() { format!("/namespaces/{namespace}") } else { String::new() };
        format!("/{root}/{api_version}{scope}/{}", self.plural)
    }
}

/// A connection, and the core group's resources, then those of each other group in its preferred version first.
pub(super) async fn connect(kubeconfig: Kubeconfig) -> Result<(Connection, Vec<Resource>)> {
    let help = "see whether `kubectl get namespaces` works with this kubeconfig and context";
    let connection = Connection::open(kubeconfig).await.map_err(|error| error.help(help))?;
    match connection.call(TIMEOUT, async |client| resources(&client).await).await {
        Ok(resources) => Ok((connection, resources)),
        Err(failure) => {
            let error = Error::new(format!("cannot reach the cluster at {}: {}", connection.route, failure.message()));
            Err(error.help(help))
        }
    }
}

async fn resources(client: &Client) -> kube::Result<Vec<Resource>> {
    let groups = client.list_api_groups().await?.groups;
    let versions = groups.iter().flat_map(|group| {
        let others = group.versions.iter().filter(|version| Some(*version) != group.preferred_version.as_ref());
        group.preferred_version.iter().chain(others)
    });
    let others = join_all(versions.map(|version| client.list_api_group_resources(&version.group_version))).await;

    let mut resources = Vec::new();
    // A group whose own server is down is left out, as kubectl does.
    for list in [client.list_core_api_resources("v1").await?].into_iter().chain(others.into_iter().flatten()) {
        let whole = list.resources.into_iter().filter(|entry| !entry.name.contains('/'));
        resources.extend(whole.map(|entry| Resource::new(&list.group_version, entry)));
    }
    Ok(resources)
}
