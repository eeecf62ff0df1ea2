//! Services.

mod addresses;
mod health;

use std::net::IpAddr;

use serde_json::{Value, json};

use crate::error::Result;
use crate::kinds::common::columns::{NONE, listed, selector};
use crate::kinds::{Admission, Description, FieldErrors, NameFormat, Refusal, Row, Rules, Trouble, Written};
use crate::object::tree::Tree;
use crate::object::views::{IntOrString, Service};
use crate::object::{Kind, Object, Set};
use crate::store::Store;
pub(crate) use health::declares;
pub(super) use health::serves_nothing;

pub(super) struct Services;

impl Description for Services {
    fn rules(&self) -> Rules {
        Rules {
            name_format: NameFormat::ServiceName,
            creates_on_update: true,
            counts_generations: false,
            ..Rules::OMIT_EMPTY
        }
    }

    fn fill_defaults(&self, tree: &mut Value) {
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
        if addresses::is_reachable_from_outside(spec) {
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

    fn admit(&self, request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if let Some(was) = was {
            addresses::carry_over(tree.entry("/spec"), &was["spec"]);
        }
        if tree.at("/spec/type") != "LoadBalancer" {
            tree.set("/status/loadBalancer", json!({}));
        }
        addresses::allocate(request, tree.entry("/spec"))
    }

    fn validate(&self, Written { request, object, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let service = object.view::<Service>()?;
        let spec = &service.spec;
        errors.one_of("spec.type", &spec.r#type, &["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
        spec.selector.iter().for_each(|selector| errors.labels("spec.selector", selector.exact()));
        if service.is_external_name() {
            errors.name("spec.externalName", spec.external_name.trim_end_matches('.'), NameFormat::Subdomain);
            if !spec.cluster_ip.is_empty() {
                errors.forbidden("spec.clusterIPs", "may not be set for ExternalName services");
            }
        } else if service.is_headless() {
            if spec.r#type != "ClusterIP" {
                errors.invalid("spec.clusterIPs[0]", "None", "may be None only for ClusterIP services");
            }
        } else {
            if spec.cluster_ip.parse::<IpAddr>().is_err() {
                errors.invalid("spec.clusterIPs[0]", &spec.cluster_ip, "must be a valid IP address");
            }
            if spec.ports.is_empty() {
                errors.required("spec.ports");
            }
        }
        if !spec.traffic_distribution.is_empty() {
            let known = ["PreferClose", "PreferSameZone", "PreferSameNode"];
            errors.one_of("spec.trafficDistribution", &spec.traffic_distribution, &known);
        }
        validate_ports(service, errors);
        addresses::validate_unique(request, object, errors);
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        let (ip, old_ip) = (tree.text("/spec/clusterIP"), was.text("/spec/clusterIP"));
        if ip != old_ip && !ip.is_empty() && !old_ip.is_empty() {
            errors.invalid("spec.clusterIPs[0]", ip, "may not change once set");
        }
    }

    fn validate_status(&self, object: &Object, errors: &mut FieldErrors) -> Result<()> {
        let service = object.view::<Service>()?;
        let field = "status.loadBalancer.ingress";
        for ingress in &service.status.load_balancer.ingress {
            if !service.is_load_balancer() {
                errors.forbidden(field, "may only be used when `spec.type` is 'LoadBalancer'");
            } else if !ingress.ip.is_empty() && ingress.ip.parse::<IpAddr>().is_err() {
                errors.invalid(field, &ingress.ip, "must be a valid IP address");
            }
        }
        Ok(())
    }

    fn removed_with<'a>(&self, service: &Object, store: &'a Store) -> Vec<&'a Object> {
        store.get(&service.key().namesake(Kind::ENDPOINTS)).into_iter().collect()
    }

    fn selectable_field<'a>(&self, label: &'a str) -> Option<&'a str> {
        ["spec.clusterIP", "spec.type"].contains(&label).then_some(label)
    }

    fn is_implicit(&self, service: &Object) -> bool {
        (service.key().namespace(), service.name()) == ("default", "kubernetes")
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let service: &Service = row.object.view()?;
        let spec = &service.spec;
        let ingress = service.status.load_balancer.ingress.iter();
        let ingress = ingress.map(|entry| if entry.ip.is_empty() { &entry.hostname } else { &entry.ip });
        let external = match spec.r#type.as_str() {
            "ExternalName" => spec.external_name.to_string(),
            "LoadBalancer" => listed(ingress.chain(&spec.external_ips), usize::MAX, "<pending>"),
            _ => listed(&spec.external_ips, usize::MAX, NONE),
        };
        let ports = spec.ports.iter().map(|port| match port.node_port {
            0 => format!("{}/{}", port.port, port.protocol),
            node_port => format!("{}:{node_port}/{}", port.port, port.protocol),
        });
        row.cell("TYPE", &spec.r#type)
            .cell("CLUSTER-IP", if spec.cluster_ip.is_empty() { NONE } else { &spec.cluster_ip });
        row.cell("EXTERNAL-IP", external).cell("PORT(S)", listed(ports, usize::MAX, NONE));
        // The clusters behind a global Service.
        row.cells(row.object.annotations()?.get("global-svc-clusters").map(|clusters| ("CLUSTERS", clusters)));
        row.age().wide(|service| [selector(&service["spec"])]);
        Ok(())
    }

    fn troubles(&self, object: &Object, store: &Store) -> Option<Vec<Trouble>> {
        object.typed().ok().map(|service| health::troubles(service, store))
    }

    fn dependents(&self) -> Option<Kind> {
        Some(Kind::ENDPOINT_SLICE)
    }
}

fn validate_ports(service: &Service, errors: &mut FieldErrors) {
    let ports = &service.spec.ports;
    let (mut names, mut numbers) = (Set::default(), Set::default());
    for (index, port) in ports.iter().enumerate() {
        let field = format_args!("spec.ports[{index}]");
        if ports.len() > 1 && port.name.is_empty() {
            errors.required(format_args!("{field}.name"));
        }
        if !port.name.is_empty() && !names.insert(&port.name) {
            errors.duplicate(format_args!("{field}.name"), &port.name);
        }
        if !numbers.insert((port.port, port.protocol)) {
            errors.duplicate(field, port.port);
        }
        match &port.target_port {
            Some(IntOrString::Int(number)) => errors.port(format_args!("{field}.targetPort"), *number),
            Some(IntOrString::String(name)) => {
                errors.name(format_args!("{field}.targetPort"), name, NameFormat::PortName)
            }
            None => {}
        }
        if port.node_port != 0 && service.spec.r#type == "ClusterIP" {
            errors.forbidden(format_args!("{field}.nodePort"), "may not be used when `type` is 'ClusterIP'");
        }
    }
}
