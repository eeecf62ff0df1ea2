//! Addresses, ranges of them, and URLs.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use cel::objects::Map;
use cel::{Env, Value};

use super::{Called, Native};
use crate::object::formats::{Url, parse_cidr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Ip(IpAddr);

/// An address and the length of its prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cidr(Ip, u32);

opaque!(Ip, "net.IP");
opaque!(Cidr, "net.CIDR");
opaque!(Url, "kubernetes.URL");

pub(super) fn declare(env: &mut Env) {
    declare!(env, function "ip", |text: String| Ip::parse(&text));
    declare!(env, function "isIP", |text: String| Ok(Ip::parse(&text).is_ok()));
    declare!(env, function "ip.isCanonical", |text: String| Ok(Ip::parse(&text)?.0.to_string() == text));
    declare!(env, function "string", |ip: Ip| Ok(ip.0.to_string()));
    declare!(env, method "family", |ip: Ip| Ok(if ip.0.is_ipv4() { 4_i64 } else { 6 }));
    declare!(env, method "isUnspecified", |ip: Ip| Ok(ip.0.is_unspecified()));
    declare!(env, method "isLoopback", |ip: Ip| Ok(ip.0.is_loopback()));
    declare!(env, method "isLinkLocalUnicast", |ip: Ip| Ok(ip.is_link_local()));
    declare!(env, method "isLinkLocalMulticast", |ip: Ip| Ok(ip.is_link_local_multicast()));
    declare!(env, method "isGlobalUnicast", |ip: Ip| Ok(ip.is_global_unicast()));

    declare!(env, function "cidr", |text: String| Cidr::parse(&text));
    declare!(env, function "isCIDR", |text: String| Ok(Cidr::parse(&text).is_ok()));
    declare!(env, function "string", |range: Cidr| Ok(format!("{}/{}", range.0.0, range.1)));
    declare!(env, method "ip", |range: Cidr| Ok(range.0));
    declare!(env, method "prefixLength", |range: Cidr| Ok(i64::from(range.1)));
    declare!(env, method "masked", |range: Cidr| Ok(Cidr(range.0.masked(range.1), range.1)));
    declare!(env, method "containsIP", |range: Cidr, ip: Ip| Ok(range.has(ip)));
    declare!(env, method "containsIP", |range: Cidr, ip: String| Ok(range.has(Ip::parse(&ip)?)));
    declare!(env, method "containsCIDR", |range: Cidr, other: Cidr| Ok(range.covers(other)));
    declare!(env, method "containsCIDR", |range: Cidr, other: String| Ok(range.covers(Cidr::parse(&other)?)));

    declare!(env, function "url", |text: String| Ok(Url::parse(&text).ok_or("this is no absolute URL or path")?));
    declare!(env, function "isURL", |text: String| Ok(Url::parse(&text).is_some()));
    declare!(env, method "getScheme", |url: Url| Ok(url.scheme));
    declare!(env, method "getHost", |url: Url| Ok(url.host));
    declare!(env, method "getHostname", |url: Url| Ok(url.hostname_and_port().0.to_owned()));
    declare!(env, method "getPort", |url: Url| Ok(url.hostname_and_port().1.to_owned()));
    declare!(env, method "getEscapedPath", |url: Url| Ok(escaped(&url.path)));
    declare!(env, method "getQuery", |url: Url| Ok(parameters(&url.query)));
}

impl Ip {
    fn parse(text: &str) -> Called<Self> {
        let address: IpAddr = text.parse()?;
        if address.to_canonical() != address {
            return Err("IPv4-mapped IPv6 addresses are not allowed".into());
        }
        Ok(Self(address))
    }

    /// With only its first `length` bits.
    fn masked(self, length: u32) -> Self {
        Self(match self.0 {
            IpAddr::V4(ip) => Ipv4Addr::from(ip.to_bits() & !u32::MAX.checked_shr(length).unwrap_or(0)).into(),
            IpAddr::V6(ip) => Ipv6Addr::from(ip.to_bits() & !u128::MAX.checked_shr(length).unwrap_or(0)).into(),
        })
    }

    fn is_link_local(self) -> bool {
        match self.0 {
            IpAddr::V4(ip) => ip.is_link_local(),
            IpAddr::V6(ip) => ip.is_unicast_link_local(),
        }
    }

    fn is_link_local_multicast(self) -> bool {
        match self.0 {
            IpAddr::V4(ip) => ip.octets()[..3] == [224, 0, 0],
            IpAddr::V6(ip) => ip.segments()[0] & 0xff0f == 0xff02,
        }
    }

    /// Private addresses count as global, as they do in Go.
    fn is_global_unicast(self) -> bool {
        let ip = self.0;
        !(ip.is_unspecified()
            || ip.is_loopback()
            || ip.is_multicast()
            || self.is_link_local()
            || ip == Ipv4Addr::BROADCAST)
    }
}

impl Cidr {
    fn parse(text: &str) -> Called<Self> {
        let (address, length) = parse_cidr(text).ok_or("this is no address with the length of a prefix")?;
        Ok(Self(Ip(address), length))
    }

    fn has(self, ip: Ip) -> bool {
        ip.masked(self.1) == self.0.masked(self.1)
    }

    fn covers(self, other: Self) -> bool {
        other.1 >= self.1 && self.has(other.0)
    }
}

fn escaped(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"!$%&'()*+,-./:;=@[]_~".contains(&byte);
    path.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

fn unescaped(text: &str) -> String {
    let text = text.replace('+', " ");
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let byte = part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(part.bytes().skip(if byte.is_some() { 2 } else { 0 }));
    }
    String::from_utf8_lossy(&bytes).into()
}

/// Each name in `query`, with all of its values.
fn parameters(query: &str) -> Value {
    let mut found: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        found.entry(unescaped(name)).or_default().push(unescaped(value));
    }
    Value::Map(Map { map: Arc::new(found.into_iter().map(|(name, values)| (name.into(), values.into())).collect()) })
}
