//! EndpointSlices.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::columns::{UNSET, listed};
use crate::kinds::{Description, FieldErrors, Row, Rules, Written, content_differs, endpoints};
use crate::object::tree::Tree;
use crate::object::views::{AddressType, Endpoint, EndpointSlice, Port};
use crate::object::{Field, Object};

const MAX_ENDPOINTS_IN_SLICE: usize = 1000;
const ADDRESS_TYPES: [&str; 3] = ["FQDN", "IPv4", "IPv6"];

pub(super) struct EndpointSlices;

impl Description for EndpointSlices {
    fn rules(&self) -> Rules {
        Rules { stays_normalized: true, ..Rules::OMIT_EMPTY }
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

    fn validate(&self, Written { object, tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        let slice = object.view::<EndpointSlice>()?;
        errors.one_of("addressType", tree.text("/addressType"), &ADDRESS_TYPES);
        validate_endpoints(&slice.endpoints, slice.address_type, errors);
        Ok(())
    }

    fn validate_field(&self, stored: &Object, field: &Field, errors: &mut FieldErrors) -> Option<bool> {
        let slice = stored.view::<EndpointSlice>().ok()?;
        match field.path() {
            "/ports" => (*field.content::<Vec<Port>>()? == slice.ports).then_some(false),
            "/endpoints" => {
                let endpoints = field.content::<Vec<Endpoint>>().filter(|it| !it.is_empty())?;
                errors.one_of("addressType", stored.value_at("/addressType")?.as_str()?, &ADDRESS_TYPES);
                validate_endpoints(endpoints, slice.address_type, errors);
                Some(*endpoints != slice.endpoints)
            }
            _ => None,
        }
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        if tree["addressType"] != was["addressType"] {
            errors.immutable("addressType", tree.text("/addressType"));
        }
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let slice: &EndpointSlice = row.object.view()?;
        row.cell("ADDRESSTYPE", slice.address_type);
        row.cell("PORTS", listed(slice.ports.iter().filter_map(|port| port.port), 3, UNSET));
        row.cell("ENDPOINTS", listed(slice.endpoints.iter().flat_map(|endpoint| &endpoint.addresses), 3, UNSET)).age();
        Ok(())
    }
}

fn validate_endpoints(endpoints: &[Endpoint], family: AddressType, errors: &mut FieldErrors) {
    if endpoints.len() > MAX_ENDPOINTS_IN_SLICE {
        errors.forbidden("endpoints", &format!("must have at most {MAX_ENDPOINTS_IN_SLICE} items"));
    }
    for (index, endpoint) in endpoints.iter().enumerate() {
        let field = format_args!("endpoints[{index}].addresses");
        if endpoint.addresses.is_empty() {
            errors.required_because(field, "must contain at least 1 address");
        }
        for address in endpoint.addresses.iter().filter(|_| family != AddressType::Fqdn) {
            endpoints::validate_ip(field, address, errors);
            if AddressType::of(address) != family {
                errors.invalid(field, address, "must be of the slice's address type");
            }
        }
    }
}
