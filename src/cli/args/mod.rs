//! The arguments that several commands share.

mod controller;
mod filters;
mod output;
mod reconcilers;
mod time;
mod traces;

pub(super) use controller::ControllerArgs;
pub(super) use filters::*;
pub(super) use output::*;
pub(super) use reconcilers::*;
pub(super) use time::{When, ZoneArgs};
pub(super) use traces::*;
