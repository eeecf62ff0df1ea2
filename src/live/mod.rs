//! The only code that touches the network.

mod connection;
pub(crate) mod controller;
mod discovery;
mod files;
mod kube_types;
mod process;
pub(crate) mod record;
pub(crate) mod serve;
pub(crate) mod target;

pub(crate) use files::Destination;

use crate::error::Error;

/// What the user is told along the way.
pub(crate) enum Announcement {
    Warning(Error),
    Progress(String),
}
