//! Finding and reading the kubeconfig.

use std::path::{Path, PathBuf};
use std::{env, fs};

use kube::Config;
use kube::config::KubeConfigOptions;

use super::oidc;
use super::proxy::{self, Proxy};
use crate::error::{Error, Result};
use crate::object::Map;

/// A context of a kubeconfig. It is read for each login, since other programs renew credentials too.
pub(in crate::live) struct Kubeconfig {
    /// With none, it is the cluster that this pod runs in.
    files: Vec<PathBuf>,
    context: Option<String>,
    /// What each token in the files has been replaced by, in case they cannot be written.
    successors: Map<String, String>,
}

impl Kubeconfig {
    /// A context of the file at `path`, or its current one. No other kubeconfig is looked at.
    pub fn at(path: &Path, context: Option<&str>) -> Self {
        Self::of(vec![path.into()], context)
    }

    /// The one that kubectl would use. Only with no word of any may it be the cluster that this runs in.
    pub fn found(context: Option<&str>) -> Self {
        let named = env::var_os("KUBECONFIG");
        let mut files: Vec<PathBuf> = named.iter().flat_map(env::split_paths).collect();
        files.retain(|path| !path.as_os_str().is_empty());
        if files.is_empty() {
            files.push(env::home_dir().unwrap_or_default().join(".kube/config"));
        }
        let is_in_a_pod = named.is_none() && context.is_none() && env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        // If none exists, the error names the first.
        if is_in_a_pod || files.iter().any(|path| path.exists()) {
            files.retain(|path| path.exists());
        }
        Self::of(files, context)
    }

    fn of(files: Vec<PathBuf>, context: Option<&str>) -> Self {
        Self { files, context: context.map(String::from), successors: Map::default() }
    }

    /// The settings as they are written, and the cluster's `proxy-url`.
    pub async fn read(&self) -> Result<(Config, Option<String>)> {
        if self.files.is_empty() {
            return Ok((Config::incluster().map_err(Error::new)?, None));
        }
        let merge = |merged: kube::config::Kubeconfig, path| merged.merge(kube::config::Kubeconfig::read_from(path)?);
        let file = self.files.iter().try_fold(Default::default(), merge).map_err(Error::new)?;
        let proxy_url = proxy_url(&file, self.context.as_ref().or(file.current_context.as_ref()));
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Ok((Config::from_custom_kubeconfig(file, &options).await.map_err(Error::new)?, proxy_url))
    }

    /// The settings, with an OIDC token that has not expired, and the proxy to go through.
    pub(super) async fn log_in(&mut self) -> Result<(Config, Option<Proxy>)> {
        let (mut config, proxy_url) = self.read().await?;
        if let Some(provider) = config.auth_info.auth_provider.as_mut().filter(|provider| provider.name == "oidc") {
            let stored: oidc::Settings = provider.config.clone().into_iter().collect();
            let newest =
                |(key, value): (&String, &String)| (key.clone(), self.successors.get(value).unwrap_or(value).clone());
            let settings: oidc::Settings = stored.iter().map(newest).collect();
            provider.config.extend(settings.clone());
            for (key, token) in oidc::new_tokens(&settings).await? {
                stored.get(key).filter(|old| !old.is_empty()).into_iter().for_each(|old| self.save(key, old, &token));
                provider.config.insert(key.into(), token);
            }
        }
        let proxy = proxy::choose(&config.cluster_url, proxy_url.as_deref())?;
        Ok((config, proxy))
    }

    /// Writes a new token back, as kubectl does. A provider that rotates them would otherwise lock the user out.
    fn save(&mut self, key: &str, old: &str, new: &str) {
        self.successors.insert(old.into(), new.into());
        let replace = |after_key: &str| match after_key.trim_start_matches([':', ' ', '"', '\'']).strip_prefix(old) {
            Some(rest) => format!("{}{new}{rest}", &after_key[..after_key.len() - rest.len() - old.len()]),
            None => after_key.into(),
        };
        for path in &self.files {
            let Ok(text) = fs::read_to_string(path) else { continue };
            let changed = text.split(key).map(replace).collect::<Vec<_>>().join(key);
            if changed != text {
                // A mounted one is read-only.
                let _ = fs::write(path, changed);
            }
        }
    }
}

fn proxy_url(file: &kube::config::Kubeconfig, context: Option<&String>) -> Option<String> {
    let context = file.contexts.iter().find(|named| Some(&named.name) == context)?.context.as_ref()?;
    let cluster = file.clusters.iter().find(|named| named.name == context.cluster)?.cluster.as_ref()?;
    cluster.proxy_url.clone().filter(|url| !url.is_empty())
}
