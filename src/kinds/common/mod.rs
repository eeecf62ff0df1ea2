//! What the kinds' files are written with.

pub mod columns;
pub mod data;
pub mod description;
pub mod draws;
pub mod health;
pub mod implicit;
pub mod omit_empty;
pub mod protection;
pub mod reference;
pub mod refusal;
pub mod selector;
pub mod validation;
pub mod workload;
