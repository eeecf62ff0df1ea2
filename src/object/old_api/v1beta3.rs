//! `v1beta3`, which is `v1` with a few other names.

use serde_json::Value;

use super::conversion::{self, Direction, Table};
use crate::object::Kind;
use crate::object::tree::Tree;

const POD: &Table = &[("/spec/host", "/spec/nodeName"), ("/status/Condition", "/status/conditions")];
const SERVICE: &Table = &[("/spec/portalIP", "/spec/clusterIP"), ("/spec/publicIPs", "/spec/deprecatedPublicIPs")];
const CONTROLLER: &Table = &[("/spec/template/spec/host", "/spec/template/spec/nodeName")];
const EXTERNAL_FLAG: &str = "/spec/createExternalLoadBalancer";

pub(super) fn to_v1(old: &Value, kind: Kind) -> Value {
    let mut v1 = renamed(old, kind, Direction::ToV1);
    match kind {
        Kind::POD => conversion::restart_policy_to_v1(v1.entry("/spec")),
        Kind::SERVICE => {
            let external = v1.remove(EXTERNAL_FLAG);
            conversion::default_service_type(&mut v1, &external);
        }
        Kind::REPLICATION_CONTROLLER => conversion::default_from_template(&mut v1),
        _ => {}
    }
    v1
}

pub(super) fn from_v1(v1: &Value, kind: Kind) -> Value {
    let mut old = renamed(v1, kind, Direction::FromV1);
    if kind == Kind::SERVICE {
        old.set(EXTERNAL_FLAG, conversion::external_flag(v1));
    }
    old
}

fn renamed(object: &Value, kind: Kind, direction: Direction) -> Value {
    let mut tree = object.clone();
    match kind {
        Kind::POD => direction.rename(POD, &mut tree),
        Kind::SERVICE => direction.rename(SERVICE, &mut tree),
        Kind::ENDPOINTS => direction.respell_addresses(&mut tree),
        _ => direction.rename(CONTROLLER, &mut tree),
    }
    tree
}
