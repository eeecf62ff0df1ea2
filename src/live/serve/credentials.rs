//! A certificate and a token that last for one run, and the kubeconfig that holds them.

use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use kube::config::Kubeconfig;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use subtle::ConstantTimeEq;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use crate::error::{Error, Result};
use crate::live::process::{cryptography, random_key};
use crate::object::Cluster;
use crate::object::yaml::to_yaml;
use crate::trace::folder_of;

/// The only user of our kubeconfigs, by which one is known for ours.
const USER: &str = "kreplay-serve";

pub(super) struct Credentials {
    pub tls: TlsAcceptor,
    certificate: String,
    token: String,
}

impl Credentials {
    pub fn new() -> Result<Self> {
        let token = random_key()?;
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into(), "localhost".into()]).map_err(Error::new)?;
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        let config = ServerConfig::builder_with_provider(cryptography().into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| {
                builder.with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key.into())
            })
            .map_err(Error::new)?;
        Ok(Self { tls: Arc::new(config).into(), certificate: made.cert.pem(), token: URL_SAFE_NO_PAD.encode(token) })
    }

    pub fn is_own_token(&self, token: &str) -> bool {
        token.as_bytes().ct_eq(self.token.as_bytes()).into()
    }
}

/// Removed when dropped, since its token is then worth nothing.
pub(super) struct KubeconfigFile<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> KubeconfigFile<'a> {
    pub fn is_ours(path: &Path) -> bool {
        Kubeconfig::read_from(path).is_ok_and(|file| {
            matches!(&file.auth_infos[..], [user] if user.name == USER)
                && file.clusters.iter().all(|cluster| cluster.name.starts_with(USER))
        })
    }

    /// Refuses a path that holds anything but an earlier run's kubeconfig.
    pub fn check_free(path: &Path) -> Result<()> {
        let Ok(found) = path.symlink_metadata() else { return Ok(()) };
        if found.is_file() && (found.len() == 0 || Self::is_ours(path)) {
            return Ok(());
        }
        let error = Error::new("exists, and is not a kubeconfig of `kreplay serve`").at(path.display());
        Err(error.help("give --kubeconfig-out a new name; your own kubeconfig is never changed"))
    }

    /// Writes a context for each cluster. The file appears whole, and only its owner can read it.
    pub fn write(path: &'a Path, address: SocketAddr, credentials: &Credentials, clusters: &[Cluster]) -> Result<Self> {
        let entries = |cluster: &Cluster| {
            let (context, prefix) = match cluster.name() {
                "" => ("kreplay", String::new()),
                name => (name, format!("/clusters/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))),
            };
            let (name, authority) = (format!("{USER}:{context}"), STANDARD.encode(&credentials.certificate));
            let server =
                json!({"server": format!("https://{address}{prefix}"), "certificate-authority-data": authority});
            (
                json!({"name": name, "cluster": server}),
                json!({"name": context, "context": {"cluster": name, "user": USER}}),
            )
        };
        let (clusters, contexts): (Vec<_>, Vec<_>) = clusters.iter().map(entries).unzip();
        let text = to_yaml(json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": contexts.first().map(|context| &context["name"]),
            "clusters": clusters,
            "contexts": contexts,
            "users": [{"name": USER, "user": {"token": credentials.token}}],
        }));

        tempfile::NamedTempFile::new_in(folder_of(path))
            .and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| Ok(file.persist(path)?)))
            .map_err(|error| Error::unwritable(path, error.kind()))?;
        Ok(Self { path, text })
    }
}

impl KubeconfigFile<'_> {
    /// Leaves the file for the caller to remove.
    pub fn keep(mut self) {
        self.text.clear();
    }
}

impl Drop for KubeconfigFile<'_> {
    fn drop(&mut self) {
        // A later server may have taken the name.
        if std::fs::read_to_string(self.path).is_ok_and(|text| text == self.text) {
            let _ = std::fs::remove_file(self.path);
        }
    }
}
