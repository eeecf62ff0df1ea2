//! API server audit logs: sorted by time, set on a baseline, and folded into events or matched with a watch's.

mod baseline;
mod effects;
mod fold;
mod gather;
mod log;
mod policy;
mod span;
mod spool;
mod writers;

pub(super) use baseline::{Baseline, Listing};
pub(super) use fold::AuditEvents;
pub(super) use gather::logs_in;
pub(super) use log::Log;
pub(super) use writers::Writers;
