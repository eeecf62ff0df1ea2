//! The arguments that several commands share.

mod filters;
mod output;
mod reconcilers;
mod traces;

pub(super) use filters::*;
pub(super) use output::*;
pub(super) use reconcilers::*;
pub(super) use traces::*;
