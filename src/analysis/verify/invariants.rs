//! What the API server never lets happen.

use super::Notice;
use crate::object::views::{Pod, Service};
use crate::object::{Kind, Object, Text, Time};
use crate::store::Change;

pub(crate) fn check(change: &Change, now: Time) -> Option<Notice> {
    let (before, after) = change.before().zip(change.after())?;
    let moved = |field: fn(&Object) -> Option<&Text>| {
        field(before)
            .zip(field(after))
            .filter(|(was, is)| was != is && !was.is_empty() && (!is.is_empty() || after.kind() == Kind::POD))
    };
    let detail = match after.kind() {
        _ if before.meta().is_terminating() && !after.meta().is_terminating() => "stopped terminating".into(),
        Kind::POD => moved(|pod| Some(&pod.view::<Pod>().ok()?.spec.node_name))
            .map(|(was, is)| format!("moved from node {was} to {is}"))?,
        Kind::SERVICE => moved(|service| Some(&service.view::<Service>().ok()?.spec.cluster_ip))
            .map(|(was, is)| format!("changed its cluster IP from {was} to {is}"))?,
        _ => return None,
    };
    Some(Notice::new(
        "invariant",
        after,
        now,
        &format!("{detail} at {}, which the API server never allows", now.format("%T")),
    ))
}
