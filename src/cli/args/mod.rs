//! The arguments that all commands which read a trace share.

mod filters;
mod reconcilers;
mod traces;

pub(super) use filters::*;
pub(super) use reconcilers::*;
pub(super) use traces::*;
