//! Handing out cluster IPs and node ports. The store itself is the record of what is taken.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use serde_json::{Value, json};
use smol_str::ToSmolStr;

use crate::kinds::{Admission, FieldErrors, Reason, Refusal};
use crate::object::tree::Tree;
use crate::object::views::{AddressType, Service};
use crate::object::{Kind, Object, Text};
use crate::store::{Index, Query};

const NODE_PORTS: Range<u32> = 30_000..32_768;

/// Host numbers in 10.96.0.0/16 and fd00:10:96::/112. As on the real server, the lowest are left
/// for Services that ask for one.
const HOSTS: Range<u32> = 257..65_535;

const BY_ADDRESS: Index = Index::new("kreplay/service-address", addresses);

/// The cluster IPs and node ports that a Service holds.
fn addresses(service: &Object) -> Vec<Text> {
    let Ok(Service { spec, .. }) = service.view() else { return Vec::new() };
    let ports =
        spec.ports.iter().map(|port| port.node_port).chain([spec.health_check_node_port]).filter(|port| *port != 0);
    let ips = spec.cluster_ips.iter().filter(|ip| *ip != "None").cloned();
    ports.map(|port| port.to_smolstr()).chain(ips).collect()
}

fn is_taken(request: &Admission<'_>, address: &str) -> bool {
    let holders = request.store.select(request.key.cluster(), Kind::SERVICE, Query::Indexed(BY_ADDRESS, address));
    holders.iter().any(|holder| holder.key() != request.key)
}

pub(super) fn validate_unique(request: &Admission<'_>, service: &Object, errors: &mut FieldErrors) {
    for address in addresses(service) {
        let port = address.parse::<i64>().ok();
        let field = if port.is_some() { "spec.ports.nodePort" } else { "spec.clusterIPs" };
        if is_taken(request, &address) {
            errors.invalid(field, &address, "is already allocated");
        } else if port.is_some_and(|port| !u32::try_from(port).is_ok_and(|port| NODE_PORTS.contains(&port))) {
            errors.invalid(field, &address, "is not in the valid range, 30000-32767");
        }
    }
}

pub(super) fn is_reachable_from_outside(spec: &Value) -> bool {
    has_node_ports(spec) || (spec["type"] == "ClusterIP" && !spec.items("/externalIPs").is_empty())
}

fn has_cluster_ip(spec: &Value) -> bool {
    spec["type"] != "ExternalName"
}

fn has_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort" || is_load_balancer(spec)
}

fn is_load_balancer(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer"
}

fn has_health_check(spec: &Value) -> bool {
    is_load_balancer(spec) && spec["externalTrafficPolicy"] == "Local"
}

/// Keeps what was allocated when an update leaves it out, and drops it when a new type has no use for it.
pub(super) fn carry_over(spec: &mut Value, was: &Value) {
    type Applies = fn(&Value) -> bool;
    let fields: [(Applies, &[&str]); 4] = [
        (has_cluster_ip, &["/clusterIP", "/clusterIPs", "/ipFamilies", "/ipFamilyPolicy", "/internalTrafficPolicy"]),
        (is_reachable_from_outside, &["/externalTrafficPolicy"]),
        (is_load_balancer, &["/allocateLoadBalancerNodePorts"]),
        (has_health_check, &["/healthCheckNodePort"]),
    ];
    for (applies, paths) in fields.into_iter().filter(|(applies, _)| applies(was)) {
        paths.iter().for_each(|path| carry(spec, was, path, applies(spec)));
    }
    let keeps_node_ports = has_node_ports(spec);
    for port in spec.items_mut("/ports") {
        if let Some(old) = was.items("/ports").iter().find(|old| old["name"] == *port.at("/name")) {
            carry(port, old, "/nodePort", keeps_node_ports);
        }
    }
}

fn carry(tree: &mut Value, was: &Value, path: &str, still_applies: bool) {
    if still_applies {
        tree.set_default(path, was.at(path).clone());
    } else if tree.at(path) == was.at(path) {
        tree.remove(path);
    }
}

pub(super) fn allocate(request: &Admission<'_>, spec: &mut Value) -> Result<(), Refusal> {
    if has_cluster_ip(spec) {
        allocate_cluster_ips(request, spec)?;
    }
    let mut own: Vec<Value> = spec.items("/ports").iter().map(|port| port["nodePort"].clone()).collect();
    let mut fill = |tree: &mut Value, path| {
        if tree.at(path).is_null() {
            let port = first_free(request, "node port", NODE_PORTS, |port| {
                (!own.contains(&json!(port))).then(|| json!(port))
            })?;
            own.push(port.clone());
            tree.set(path, port);
        }
        Ok(())
    };
    if has_node_ports(spec) && spec["allocateLoadBalancerNodePorts"] != false {
        spec.items_mut("/ports").iter_mut().try_for_each(|port| fill(port, "/nodePort"))?;
    }
    if has_health_check(spec) { fill(spec, "/healthCheckNodePort") } else { Ok(()) }
}

/// The cluster is IPv4 first, and gives IPv6 to a Service that names or requires it.
fn allocate_cluster_ips(request: &Admission<'_>, spec: &mut Value) -> Result<(), Refusal> {
    spec.set_default("/clusterIP", spec.at("/clusterIPs/0").clone());
    let is_headless = spec["clusterIP"] == "None";
    // With no selector and no address, nothing ties a Service to one family.
    let fits_any_family = is_headless && spec["selector"].is_null();
    spec.set_default("/ipFamilyPolicy", if fits_any_family { "RequireDualStack" } else { "SingleStack" });
    spec.set_default("/ipFamilies", json!([AddressType::of(spec.text("/clusterIP"))]));
    let wants_both =
        spec["ipFamilyPolicy"] == "RequireDualStack" || (fits_any_family && spec["ipFamilyPolicy"] != "SingleStack");
    if wants_both && spec.items("/ipFamilies").len() == 1 {
        spec.push("/ipFamilies", json!(if spec.at("/ipFamilies/0") == "IPv6" { "IPv4" } else { "IPv6" }));
    }

    let mut ips = spec.items("/clusterIPs").to_vec();
    if ips.first() != Some(&spec["clusterIP"]) {
        ips = [&spec["clusterIP"]].into_iter().filter(|ip| !ip.text("").is_empty()).cloned().collect();
    }
    for family in spec.items("/ipFamilies").iter().skip(ips.len()).filter(|_| !is_headless) {
        ips.push(first_free(request, "cluster IP", HOSTS, |host| {
            Some(match family.as_str() {
                Some("IPv6") => json!(Ipv6Addr::from_bits(
                    Ipv6Addr::new(0xfd00, 0x10, 0x96, 0, 0, 0, 0, 0).to_bits() + u128::from(host)
                )),
                _ => json!(Ipv4Addr::from_bits(Ipv4Addr::new(10, 96, 0, 0).to_bits() + host)),
            })
        })?);
    }
    spec.set("/clusterIP", ips.first().cloned());
    spec.set("/clusterIPs", ips);
    Ok(())
}

/// The first free address of `range` after a place that is drawn for this Service.
fn first_free(
    request: &Admission<'_>,
    what: &str,
    range: Range<u32>,
    address: impl Fn(u32) -> Option<Value>,
) -> Result<Value, Refusal> {
    let start = range.start + request.draws(what).below(range.len() as u64) as u32;
    (start..range.end)
        .chain(range.start..start)
        .filter_map(address)
        .find(|address| !is_taken(request, address.to_string().trim_matches('"')))
        .ok_or_else(|| Refusal::new(Reason::InternalError, format!("failed to allocate a {what}: range is full")))
}
