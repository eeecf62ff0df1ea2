//! The only code that touches the network.

pub(crate) mod record;
pub(crate) mod target;
