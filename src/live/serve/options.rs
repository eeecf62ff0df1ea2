//! What the command line asks of the server.

use std::path::PathBuf;

use super::clock::Speed;
use crate::engine::Registry;
use crate::live::Destination;
use crate::store::Filter;
use crate::trace::{Moment, Trace};

/// What to serve, and how.
pub(crate) struct ServeOptions {
    /// Without one, the cluster starts empty and is writable.
    pub trace: Option<Trace>,
    pub registry: Registry,
    pub at: Option<Moment>,
    pub speed: Option<Speed>,
    pub writable: bool,
    pub filter: Filter,
    pub secret_data: bool,
    pub kubeconfig: PathBuf,
    pub trace_out: Option<Destination>,
}
