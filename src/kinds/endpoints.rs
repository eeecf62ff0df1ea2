//! Endpoints.

use std::fmt::Display;
use std::net::IpAddr;

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::columns::{NONE, listed};
use crate::kinds::{Description, FieldErrors, Row, Rules, Written};
use crate::object::tree::Tree;
use crate::object::views::{Endpoints, Subset};
use crate::object::{Field, Kind, Object};

pub(super) struct EndpointsKind;

impl Description for EndpointsKind {
    fn rules(&self) -> Rules {
        Rules { creates_on_update: true, counts_generations: false, stays_normalized: true, ..Rules::OMIT_EMPTY }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        for port in tree.items_mut("/subsets").iter_mut().flat_map(|subset| subset.items_mut("/ports")) {
            port.set_default("/protocol", "TCP");
        }
    }

    fn validate(&self, Written { object, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        validate_subsets(&object.view::<Endpoints>()?.subsets, errors);
        Ok(())
    }

    fn validate_field(&self, stored: &Object, field: &Field, errors: &mut FieldErrors) -> Option<bool> {
        let subsets = field.content::<Vec<Subset>>().filter(|it| field.path() == "/subsets" && !it.is_empty())?;
        validate_subsets(subsets, errors);
        Some(*subsets != stored.view::<Endpoints>().ok()?.subsets)
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        row.cell("ENDPOINTS", targets(row.object.view()?)).age();
        Ok(())
    }

    fn dependents(&self) -> Option<Kind> {
        Some(Kind::ENDPOINT_SLICE)
    }
}

fn validate_subsets(subsets: &[Subset], errors: &mut FieldErrors) {
    for (index, subset) in subsets.iter().enumerate() {
        if subset.all_addresses().next().is_none() {
            errors.required(format_args!("subsets[{index}].addresses"));
        }
        for (address, _) in subset.all_addresses() {
            validate_ip(format_args!("subsets[{index}].addresses.ip"), &address.ip, errors);
        }
        for (place, port) in subset.ports.iter().enumerate() {
            errors.port(format_args!("subsets[{index}].ports[{place}].port"), port.port.unwrap_or(0));
            if subset.ports.len() > 1 && port.name.is_empty() {
                errors.required(format_args!("subsets[{index}].ports[{place}].name"));
            }
        }
    }
}

pub(super) fn validate_ip(field: impl Display, text: &str, errors: &mut FieldErrors) {
    let is_link_local = |ip| match ip {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    match text.parse::<IpAddr>() {
        Err(_) => errors.invalid(field, text, "must be a valid IP address"),
        Ok(ip) if ip.is_unspecified() || ip.is_loopback() || is_link_local(ip) => {
            errors.invalid(field, text, "may not be unspecified, loopback or link-local");
        }
        Ok(_) => {}
    }
}

fn targets(endpoints: &Endpoints) -> String {
    let mut targets = Vec::new();
    for subset in &endpoints.subsets {
        let ips = subset.addresses.iter().map(|address| &address.ip);
        targets.extend(ips.clone().filter(|_| subset.ports.is_empty()).map(ToString::to_string));
        for port in subset.ports.iter().filter_map(|port| port.port) {
            targets.extend(
                ips.clone().map(|ip| if ip.contains(':') { format!("[{ip}]:{port}") } else { format!("{ip}:{port}") }),
            );
        }
    }
    listed(targets, 3, NONE)
}
