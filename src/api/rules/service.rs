//! Services.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::{Rules, service_addresses};
use crate::api::normalize::drop_if_empty;
use crate::api::validation::{NameFormat, Problems};
use crate::api::{Refusal, Request};
use crate::error::Result;
use crate::object::tree::Tree;
use crate::object::views::{IntOrString, Protocol, Service};
use crate::object::{Object, Set};

pub(super) struct Services;

impl Rules for Services {
    fn name_format(&self) -> NameFormat {
        NameFormat::ServiceName
    }

    fn creates_on_update(&self) -> bool {
        true
    }

    fn fill_defaults(&self, tree: &mut Value) {
        drop_if_empty(tree, "/spec/selector");
        let spec = tree.entry("/spec");
        spec.set_default("/type", "ClusterIP");
        spec.set_default("/sessionAffinity", "None");
        if spec["sessionAffinity"] == "ClientIP" {
            spec.set_default("/sessionAffinityConfig/clientIP/timeoutSeconds", 10_800);
        } else {
            spec.remove("/sessionAffinityConfig");
        }
        for port in spec.items_mut("/ports") {
            port.set_default("/protocol", "TCP");
            if port.at("/targetPort") == 0 {
                port.remove("/targetPort");
            }
            port.set_default("/targetPort", port.at("/port").clone());
        }
        if spec["type"] != "ExternalName" {
            spec.set_default("/internalTrafficPolicy", "Cluster");
        }
        if service_addresses::is_reachable_from_outside(spec) {
            spec.set_default("/externalTrafficPolicy", "Cluster");
        }
        if spec["type"] == "LoadBalancer" {
            spec.set_default("/allocateLoadBalancerNodePorts", true);
        }

        tree.set_default("/status/loadBalancer", json!({}));
        for ingress in
            tree.items_mut("/status/loadBalancer/ingress").iter_mut().filter(|entry| !entry.text("/ip").is_empty())
        {
            ingress.set_default("/ipMode", "VIP");
        }
    }

    fn prepare(&self, request: &Request<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if let Some(was) = was {
            service_addresses::carry_over(tree.entry("/spec"), &was["spec"]);
        }
        if tree.at("/spec/type") != "LoadBalancer" {
            tree.set("/status/loadBalancer", json!({}));
        }
        service_addresses::allocate(request, tree.entry("/spec"))
    }

    fn check(&self, request: &Request<'_>, object: &Object, _tree: &Value, problems: &mut Problems) -> Result<()> {
        let service = object.view::<Service>()?;
        let spec = &service.spec;
        problems.one_of("spec.type", &spec.r#type, &["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
        spec.selector.iter().for_each(|selector| problems.labels("spec.selector", selector.exact()));
        if service.is_external_name() {
            problems.name("spec.externalName", spec.external_name.trim_end_matches('.'), NameFormat::Subdomain);
            if !spec.cluster_ip.is_empty() {
                problems.forbidden("spec.clusterIPs", "may not be set for ExternalName services");
            }
        } else if service.is_headless() {
            if spec.r#type != "ClusterIP" {
                problems.invalid("spec.clusterIPs[0]", "None", "may be None only for ClusterIP services");
            }
        } else {
            if spec.cluster_ip.parse::<IpAddr>().is_err() {
                problems.invalid("spec.clusterIPs[0]", &spec.cluster_ip, "must be a valid IP address");
            }
            if spec.ports.is_empty() {
                problems.required("spec.ports");
            }
        }
        if !spec.traffic_distribution.is_empty() {
            let known = ["PreferClose", "PreferSameZone", "PreferSameNode"];
            problems.one_of("spec.trafficDistribution", &spec.traffic_distribution, &known);
        }
        check_ports(service, problems);
        service_addresses::check_unique(request, object, problems);
        Ok(())
    }

    fn check_update(&self, tree: &Value, was: &Value, problems: &mut Problems) {
        let (ip, old_ip) = (tree.text("/spec/clusterIP"), was.text("/spec/clusterIP"));
        if ip != old_ip && !ip.is_empty() && !old_ip.is_empty() {
            problems.invalid("spec.clusterIPs[0]", ip, "may not change once set");
        }
    }

    fn check_status(&self, object: &Object, problems: &mut Problems) -> Result<()> {
        let service = object.view::<Service>()?;
        let field = "status.loadBalancer.ingress";
        for ingress in &service.status.load_balancer.ingress {
            if !service.is_load_balancer() {
                problems.forbidden(field, "may only be used when `spec.type` is 'LoadBalancer'");
            } else if !ingress.ip.is_empty() && ingress.ip.parse::<IpAddr>().is_err() {
                problems.invalid(field, &ingress.ip, "must be a valid IP address");
            }
        }
        Ok(())
    }
}

fn check_ports(service: &Service, problems: &mut Problems) {
    let ports = &service.spec.ports;
    let (mut names, mut numbers) = (Set::default(), Set::default());
    for (index, port) in ports.iter().enumerate() {
        let field = format_args!("spec.ports[{index}]");
        if ports.len() > 1 || !port.name.is_empty() {
            problems.name(format_args!("{field}.name"), &port.name, NameFormat::Label);
        }
        if !port.name.is_empty() && !names.insert(&port.name) {
            problems.duplicate(format_args!("{field}.name"), &port.name);
        }
        if !numbers.insert((port.port, port.protocol)) {
            problems.duplicate(field, port.port);
        }
        problems.port(format_args!("{field}.port"), port.port);
        match &port.target_port {
            Some(IntOrString::Int(number)) => problems.port(format_args!("{field}.targetPort"), *number),
            Some(IntOrString::String(name)) if !name.contains(char::is_alphabetic) => {
                problems.invalid(format_args!("{field}.targetPort"), name, "must contain at least one letter");
            }
            _ => {}
        }
        if port.protocol == Protocol::Unsupported {
            problems.forbidden(format_args!("{field}.protocol"), "must be TCP, UDP or SCTP");
        }
        if port.node_port != 0 && service.spec.r#type == "ClusterIP" {
            problems.forbidden(format_args!("{field}.nodePort"), "may not be used when `type` is 'ClusterIP'");
        }
    }
}
