//! Replays recorded Kubernetes watch events through reconcilers, on one thread and a virtual clock.
//! The same input gives the same bytes every time.
//!
//! ```
//! use kreplay::{Registry, Replay, Trace};
//!
//! let trace = Trace::open("recordings/stalled-controllers/watch.jsonl.zst")?;
//! let run = Replay::new(&trace, &Registry::built_in()).until("08:01:00".parse::<kreplay::Moment>()?).run()?;
//! let late: Vec<String> = run.engine.wants().iter().map(|want| want.writes[0].to_string()).collect();
//! assert!(late.contains(&"update Endpoints shop/cart".to_owned()));
//! # Ok::<(), kreplay::Error>(())
//! ```
//!
//! - To read a recording, start at [`Trace`] and [`Replay`]; to judge it, at [`Replay::verify`].
//! - To write a controller, start at [`Reconciler`].
//! - To test one, start at [`Simulation`] and [`Scenario`].

mod analysis;
mod api;
mod built_in;
pub mod cli;
mod display;
mod engine;
mod error;
mod explore;
mod expression;
mod host;
mod kinds;
#[cfg(feature = "live")]
mod live;
mod load;
mod object;
mod reconcilers;
mod save;
mod scenario;
mod store;
mod trace;
mod what_if;
mod world;

// The whole public API. Nothing may leave this list, or change in a way that breaks a user.
pub use analysis::{Notice, Verification};
pub use api::{
    Action, DeleteOptions, Field, FieldValidation, Outcome, Propagation, Reason, Refusal, Reply, Subresource, Write,
};
pub use engine::{
    Activity, ApiEvent, Context, Engine, Fault, FaultType, FiredFault, Mode, Observer, Output, Outside, Plan, Queue,
    Reconciler, Registry, Replay, Replayed, Setting, ShadowPass, Spec, Unknown, View, Want,
};
pub use error::{Error, Result};
pub use explore::{Counterexample, Exploration};
pub use object::views::{Condition, Conditions};
pub use object::{
    Cluster, Key, Kind, Labels, Meta, Object, OwnerRef, Patch, Resource, Selector, Text, Time, Typed, old_api,
};
pub use reconcilers::{GlobalService, GlobalServiceStore};
pub use scenario::{Finished, Scenario, Simulation, Snapshot};
pub use store::{Change, ClusterVersion, Derivation, Index, Query, Store};
pub use trace::{Event, Events, Fact, Moment, Origin, Reading, Scope, Trace, write_jsonl};
