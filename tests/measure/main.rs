//! `generate` and `bench`, through the command line.

#[path = "../support/mod.rs"]
mod support;

mod bench;
mod generate;
