//! Renewing the token of a kubeconfig's `auth-provider: oidc`.
//!
//! kube can do that too, but only with a client secret, a public certificate authority and no proxy.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{Request, Uri};
use serde_json::Value;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

use super::{proxy, transport};
use crate::error::{Error, Result};
use crate::live::process::wall_clock;
use crate::object::Time;
use crate::object::tree::Tree;

const ID_TOKEN: &str = "id-token";
const REFRESH_TOKEN: &str = "refresh-token";

/// How long before its end a token is renewed, as by kubectl.
const MARGIN: Duration = Duration::from_secs(10);

const TIMEOUT: Duration = Duration::from_secs(30);

/// The provider's `config` in the kubeconfig.
pub(super) type Settings = BTreeMap<String, String>;

/// The settings that have to change, by their key: none while the token is good.
pub(super) async fn new_tokens(settings: &Settings) -> Result<Vec<(&'static str, String)>> {
    let token = setting(settings, ID_TOKEN);
    // Of one that tells no expiry, only the server can judge.
    if !token.is_empty() && expiry(token).is_none_or(|expiry| wall_clock() + MARGIN < expiry) {
        return Ok(Vec::new());
    }
    let reply = refresh(settings).await.map_err(|error| {
        Error::new(format!("the OIDC token has expired, and cannot be renewed: {}", error.one_line()))
    })?;
    let tokens = [(ID_TOKEN, reply.text("/id_token")), (REFRESH_TOKEN, reply.text("/refresh_token"))];
    Ok(tokens.into_iter().filter(|(_, token)| !token.is_empty()).map(|(key, token)| (key, token.into())).collect())
}

fn setting<'a>(settings: &'a Settings, key: &str) -> &'a str {
    settings.get(key).map_or("", String::as_str)
}

fn expiry(token: &str) -> Option<Time> {
    let claims: Value = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()?;
    Some(Time::from_unix_seconds(claims.get("exp")?.as_f64()? as i64))
}

async fn refresh(settings: &Settings) -> Result<Value> {
    let [issuer, id, secret, token] =
        ["idp-issuer-url", "client-id", "client-secret", REFRESH_TOKEN].map(|key| setting(settings, key));
    if token.is_empty() || issuer.is_empty() {
        return Err(Error::new("the kubeconfig has no `refresh-token` or no `idp-issuer-url`"));
    }
    let discovery = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
    let provider = fetch(settings, Request::get(discovery), String::new()).await?;

    let post =
        || Request::post(provider.text("/token_endpoint")).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
    let form = |client: &[(&str, &str)]| {
        let fields = [("grant_type", "refresh_token"), ("refresh_token", token)];
        let given = fields.iter().chain(client).filter(|(_, value)| !value.is_empty());
        form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
    };
    let login = [id, secret].map(|part| form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>()).join(":");
    // Some providers want the client named in a header, and others in the form.
    let reply =
        match fetch(settings, post().header(AUTHORIZATION, format!("Basic {}", STANDARD.encode(login))), form(&[]))
            .await
        {
            Ok(reply) => reply,
            Err(_) => fetch(settings, post(), form(&[("client_id", id), ("client_secret", secret)])).await?,
        };
    if reply.text("/id_token").is_empty() { Err(Error::new("the provider gave no `id_token`")) } else { Ok(reply) }
}

async fn fetch(settings: &Settings, request: http::request::Builder, body: String) -> Result<Value> {
    let request = request.body(body.into_bytes()).map_err(Error::new)?;
    let mut origin = request.uri().clone().into_parts();
    origin.path_and_query = Some(http::uri::PathAndQuery::from_static("/"));
    let mut config = kube::Config::new(Uri::from_parts(origin).map_err(Error::new)?);
    config.root_cert = authorities(settings)?;
    let proxy = proxy::choose(&config.cluster_url, None)?;
    let client = transport::client(config, proxy).await?;
    let reply = tokio::time::timeout(TIMEOUT, client.request(request)).await;
    reply
        .map_err(|_| Error::new("the provider does not answer"))?
        .map_err(|error| Error::new(transport::explain(&error)))
}

/// The certificates that the provider is trusted by, if not the system's.
fn authorities(settings: &Settings) -> Result<Option<Vec<Vec<u8>>>> {
    let pem = match ["idp-certificate-authority-data", "idp-certificate-authority"].map(|key| setting(settings, key)) {
        ["", ""] => return Ok(None),
        ["", path] => std::fs::read(path).map_err(|error| Error::new(format!("{path}: {error}")))?,
        [data, _] => STANDARD.decode(data).map_err(Error::new)?,
    };
    CertificateDer::pem_slice_iter(&pem).map(|read| read.map(|der| Some(der.to_vec())).map_err(Error::new)).collect()
}
