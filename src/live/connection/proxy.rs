//! Which proxy leads to a server, by the rules of Go's `net/http`, which kubectl follows.

use std::net::IpAddr;

use http::Uri;
pub(super) use hyper_util::client::proxy::matcher::Intercept as Proxy;
use hyper_util::client::proxy::matcher::Matcher;
use ipnet::IpNet;

use crate::error::{Error, Result};

/// The kubeconfig's `proxy_url`, whatever `NO_PROXY` says. Without one, what the environment has for `server`.
pub(super) fn choose(server: &Uri, proxy_url: Option<&str>) -> Result<Option<Proxy>> {
    let is_plain = server.scheme_str() == Some("http");
    let (source, url) = match proxy_url {
        Some(url) => ("proxy-url", url.into()),
        None if is_exempt(
            server.host().unwrap_or_default(),
            server.port_u16().unwrap_or(if is_plain { 80 } else { 443 }),
        ) =>
        {
            return Ok(None);
        }
        None if is_plain => ("HTTP_PROXY", variable("HTTP_PROXY")),
        None => ("HTTPS_PROXY", variable("HTTPS_PROXY")),
    };
    if url.is_empty() {
        return Ok(None);
    }
    let is_supported =
        |proxy: &Proxy| matches!(proxy.uri().scheme_str(), Some("http" | "https" | "socks5" | "socks5h"));
    // The address is not repeated, since it may hold a password.
    let unusable = || Error::new(format!("{source} is not the address of an http, https or socks5 proxy"));
    Matcher::builder().all(url).build().intercept(server).filter(is_supported).map(Some).ok_or_else(unusable)
}

fn variable(name: &str) -> String {
    let values = [name, &name.to_lowercase()].map(|name| std::env::var(name).unwrap_or_default());
    values.into_iter().find(|value| !value.is_empty()).unwrap_or_default()
}

fn is_exempt(host: &str, port: u16) -> bool {
    let host = host.trim_matches(['[', ']']).to_lowercase();
    let address = host.parse::<IpAddr>().ok();
    let covers = |entry: &str| {
        if let Ok(network) = entry.parse::<IpNet>() {
            return address.is_some_and(|address| network.contains(&address));
        }
        let without_port = entry.strip_suffix(&format!(":{port}")).filter(|_| entry.parse::<IpAddr>().is_err());
        match without_port.unwrap_or(entry).trim_matches(['[', ']']) {
            "" => false,
            "*" => true,
            name if let Ok(listed) = name.parse::<IpAddr>() => address == Some(listed),
            name if name.starts_with('.') || name.starts_with("*.") => host.ends_with(name.trim_start_matches('*')),
            name => host == name || host.ends_with(&format!(".{name}")),
        }
    };
    host == "localhost"
        || address.is_some_and(|address| address.is_loopback())
        || variable("NO_PROXY").to_lowercase().split(',').map(str::trim).any(covers)
}
