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
//! - To read a recording, start at [`Trace`] and [`Replay`].
//! - To write a controller, start at [`Reconciler`].
//! - To test one, start at [`Simulation`] and [`Scenario`].

mod analysis;
mod api;
pub mod cli;
mod engine;
mod error;
mod host;
#[cfg(feature = "live")]
mod live;
mod object;
mod reconcilers;
mod scenario;
mod store;
mod trace;
mod world;

pub use api::*;
pub use engine::*;
pub use error::*;
pub use object::*;
pub use reconcilers::*;
pub use scenario::*;
pub use store::*;
pub use trace::*;
