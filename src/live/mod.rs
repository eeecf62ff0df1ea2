//! The only code that touches the network.

mod discovery;
mod files;
mod kube_types;
mod process;
pub(crate) mod record;
pub(crate) mod serve;
pub(crate) mod target;

use std::path::Path;

pub(crate) use files::Destination;
use kube::config::{KubeConfigOptions, Kubeconfig};

use crate::error::{Error, Result};

/// What the user is told along the way.
pub(crate) enum Notice {
    Warning(Error),
    Progress(String),
}

/// A context of the kubeconfig at `path`, or its current one. No other kubeconfig is looked at.
async fn read_config(path: &Path, context: Option<&str>) -> Result<kube::Config> {
    let options = KubeConfigOptions { context: context.map(String::from), ..KubeConfigOptions::default() };
    let file = Kubeconfig::read_from(path).map_err(Error::new)?;
    kube::Config::from_custom_kubeconfig(file, &options).await.map_err(Error::new)
}

/// The server's own words, or else the innermost cause, such as a refused connection.
fn explain(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error {
        return status.message.clone();
    }
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
