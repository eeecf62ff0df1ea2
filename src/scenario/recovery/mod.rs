//! Whether a run has got over its faults. It is compared with the run of the same steps without them.

mod aliases;
mod compare;
mod end_state;
mod oracle;
mod preconditions;
mod run;
mod tally;
mod trial;
mod trials;
mod violation;

pub(crate) use compare::Failed;
pub(super) use compare::recover;
pub(crate) use oracle::FaultFree;
pub(crate) use preconditions::Preconditions;
pub(crate) use run::{Line, Run, Script};
pub(crate) use trials::{Baseline, Trials};
