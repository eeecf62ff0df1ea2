//! Endpoints and EndpointSlices.

use std::fmt::Display;
use std::net::IpAddr;

use serde_json::Value;

use super::{Rules, content_differs};
use crate::api::validation::Problems;
use crate::api::{Field, Request};
use crate::error::Result;
use crate::object::Object;
use crate::object::tree::Tree;
use crate::object::views::{AddressType, Endpoint, EndpointSlice, Endpoints, Port, Subset};

const MAX_ENDPOINTS_IN_SLICE: usize = 1000;
const ADDRESS_TYPES: [&str; 3] = ["FQDN", "IPv4", "IPv6"];

pub(super) struct EndpointsRules;

impl Rules for EndpointsRules {
    fn stays_normal(&self) -> bool {
        true
    }

    fn has_status(&self) -> bool {
        false
    }

    fn creates_on_update(&self) -> bool {
        true
    }

    fn fill_defaults(&self, tree: &mut Value) {
        for port in tree.items_mut("/subsets").iter_mut().flat_map(|subset| subset.items_mut("/ports")) {
            port.set_default("/protocol", "TCP");
        }
    }

    fn check(&self, _request: &Request<'_>, object: &Object, _tree: &Value, problems: &mut Problems) -> Result<()> {
        check_subsets(&object.view::<Endpoints>()?.subsets, problems);
        Ok(())
    }

    fn check_field(&self, stored: &Object, field: &Field, problems: &mut Problems) -> Option<bool> {
        let subsets: &Vec<Subset> = field.content().filter(|_| field.path() == "/subsets")?;
        check_subsets(subsets, problems);
        Some(*subsets != stored.view::<Endpoints>().ok()?.subsets)
    }
}

pub(super) struct Slices;

impl Rules for Slices {
    fn stays_normal(&self) -> bool {
        true
    }

    fn has_status(&self) -> bool {
        false
    }

    fn counts_generations(&self) -> bool {
        true
    }

    fn is_new_generation(&self, tree: &Value, was: &Value) -> bool {
        content_differs(tree, was) || tree.at("/metadata/labels") != was.at("/metadata/labels")
    }

    fn fill_defaults(&self, tree: &mut Value) {
        for port in tree.items_mut("/ports") {
            port.set_default("/name", "");
            port.set_default("/protocol", "TCP");
        }
        for endpoint in tree.items_mut("/endpoints") {
            endpoint.set_default("/conditions", serde_json::Map::new());
        }
        // Both are written even when empty, as null.
        tree.entry("/ports");
        tree.entry("/endpoints");
    }

    fn check(&self, _request: &Request<'_>, object: &Object, tree: &Value, problems: &mut Problems) -> Result<()> {
        let slice = object.view::<EndpointSlice>()?;
        problems.one_of("addressType", tree.text("/addressType"), &ADDRESS_TYPES);
        check_endpoints(&slice.endpoints, slice.address_type, problems);
        Ok(())
    }

    fn check_field(&self, stored: &Object, field: &Field, problems: &mut Problems) -> Option<bool> {
        let slice = stored.view::<EndpointSlice>().ok()?;
        match field.path() {
            "/ports" => (*field.content::<Vec<Port>>()? == slice.ports).then_some(false),
            "/endpoints" => {
                let endpoints: &Vec<Endpoint> = field.content()?;
                problems.one_of("addressType", stored.value_at("/addressType")?.as_str()?, &ADDRESS_TYPES);
                check_endpoints(endpoints, slice.address_type, problems);
                Some(*endpoints != slice.endpoints)
            }
            _ => None,
        }
    }

    fn check_update(&self, tree: &Value, was: &Value, problems: &mut Problems) {
        if tree["addressType"] != was["addressType"] {
            problems.immutable("addressType", tree.text("/addressType"));
        }
    }
}

fn check_subsets(subsets: &[Subset], problems: &mut Problems) {
    for (index, subset) in subsets.iter().enumerate() {
        if subset.all_addresses().next().is_none() {
            problems.required(format_args!("subsets[{index}].addresses"));
        }
        for (address, _) in subset.all_addresses() {
            check_ip(format_args!("subsets[{index}].addresses.ip"), &address.ip, problems);
        }
        for port in &subset.ports {
            problems.port(format_args!("subsets[{index}].ports.port"), port.port.unwrap_or(0));
            if subset.ports.len() > 1 && port.name.is_empty() {
                problems.required(format_args!("subsets[{index}].ports.name"));
            }
        }
    }
}

fn check_endpoints(endpoints: &[Endpoint], family: AddressType, problems: &mut Problems) {
    if endpoints.len() > MAX_ENDPOINTS_IN_SLICE {
        problems.forbidden("endpoints", &format!("must have at most {MAX_ENDPOINTS_IN_SLICE} items"));
    }
    for (index, endpoint) in endpoints.iter().enumerate() {
        let field = format_args!("endpoints[{index}].addresses");
        if endpoint.addresses.is_empty() {
            problems.required(field);
        }
        for address in endpoint.addresses.iter().filter(|_| family != AddressType::Fqdn) {
            check_ip(field, address, problems);
            if AddressType::of(address) != family {
                problems.invalid(field, address, "must be of the slice's address type");
            }
        }
    }
}

fn check_ip(field: impl Display, text: &str, problems: &mut Problems) {
    let is_link_local = |ip| match ip {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    match text.parse::<IpAddr>() {
        Err(_) => problems.invalid(field, text, "must be a valid IP address"),
        Ok(ip) if ip.is_unspecified() || ip.is_loopback() || is_link_local(ip) => {
            problems.invalid(field, text, "may not be unspecified, loopback or link-local");
        }
        Ok(_) => {}
    }
}
