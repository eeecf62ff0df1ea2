//! What the API server never lets happen.

use super::notice::BrokenInvariant;
use super::{Detail, Notice};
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
    let broken = match after.kind() {
        _ if before.meta().is_terminating() && !after.meta().is_terminating() => BrokenInvariant::DeletionUndone,
        Kind::POD => moved(|pod| Some(&pod.view::<Pod>().ok()?.spec.node_name))
            .map(|(was, is)| BrokenInvariant::NodeChanged { from: was.clone(), to: is.clone() })?,
        Kind::SERVICE => moved(|service| Some(&service.view::<Service>().ok()?.spec.cluster_ip))
            .map(|(was, is)| BrokenInvariant::ClusterIpChanged { from: was.clone(), to: is.clone() })?,
        _ => return None,
    };
    Some(Notice::new(after, now, Detail::Invariant(broken)))
}
