//! Making one stream of a trace's files, with the coverage and the times that a first pass infers.

mod baselines;
mod census;
mod events;
mod lists;
mod overlap;
mod source;
mod tally;

pub(super) use baselines::sources_of;
pub(crate) use census::Census;
pub use events::Events;
pub(super) use source::Sources;
