//! Published controller bugs, each rebuilt as a small reconciler with a flaw, and a scenario beside it.
//!
//! `cargo run --release --example known_bugs` explores them all, and prints the table in `docs/explore.md`.
//! With `KREPLAY_BUG=endpoints-stale-cache` it is the whole command line with that bug in it.

mod balancer;
mod broker;
mod endpoints;
mod nodes;
mod owners;
mod replicas;
mod slices;

use std::process::ExitCode;
use std::time::Instant;

use kreplay::{Counterexample, Error, Registry, Result, Scenario};

const SEEDS: u64 = 1000;

/// Adds a reconciler, with its flaw or mended.
type Variant = fn(Registry, bool) -> Registry;

/// Its name and that of its scenario, where it was reported, and its reconciler.
const BUGS: [(&str, &str, Variant); 13] = [
    ("endpoints-before-sync", "kubernetes/kubernetes/issues/23034", endpoints::before_sync),
    ("endpoints-stale-cache", "kubernetes/kubernetes/issues/125638", endpoints::stale_cache),
    ("endpoints-deleted-cache", "kubernetes/kubernetes/issues/47711", endpoints::deleted_cache),
    ("slices-of-a-namesake", "kubernetes/kubernetes/pull/94730", slices::of_a_namesake),
    ("balancer-forgotten", "kubernetes/kubernetes/issues/53451", balancer::forgotten),
    ("balancer-of-a-namesake", "kubernetes/kubernetes/issues/43730", balancer::of_a_namesake),
    ("inherited-expectations", "kubernetes/kubernetes/issues/69376", replicas::inherited_expectations),
    ("orphan-adopted-again", "kubernetes/kubernetes/issues/42639", owners::adopted_again),
    ("owner-in-wrong-scope", "kubernetes/kubernetes/issues/54940", owners::wrong_scope),
    ("force-deleted-on-live-node", "kubernetes/kubernetes/pull/141887", nodes::force_deleted),
    ("ready-on-dead-node", "kubernetes/kubernetes/issues/48681", nodes::left_ready),
    ("evicted-for-old-taint", "kubernetes/kubernetes/issues/119862", nodes::evicted),
    ("class-stays-removed", "kubernetes-retired/service-catalog/issues/1757", broker::stays_removed),
];

fn scenario(name: &str) -> Result<Scenario> {
    Scenario::open(format!("{}/examples/known_bugs/{name}.yaml", env!("CARGO_MANIFEST_DIR")))
}

fn find(name: &str, variant: Variant) -> Result<Counterexample> {
    let exploration = scenario(name)?.explore(&variant(Registry::built_in(), true), 0..SEEDS)?;
    exploration.failure.ok_or_else(|| Error::new(format!("{SEEDS} seeds did not find {name}")))
}

fn survive(name: &str, variant: Variant, seeds: u64) -> Result<()> {
    let failure = scenario(name)?.explore(&variant(Registry::built_in(), false), 0..seeds)?.failure;
    failure.map_or(Ok(()), |failure| Err(Error::new(format!("{name} is not mended")).note(failure.scenario("."))))
}

#[expect(clippy::disallowed_methods, reason = "the table has the real time")]
fn main() -> Result<ExitCode> {
    if let Ok(chosen) = std::env::var("KREPLAY_BUG") {
        let (.., variant) = BUGS.iter().find(|(name, ..)| *name == chosen).ok_or(Error::new("there is no such bug"))?;
        return Ok(kreplay::cli::main(variant(Registry::built_in(), true)));
    }
    println!("| Bug | Source | Seeds | Time | Faults |\n|---|---|---|---|---|");
    for (name, source, variant) in BUGS {
        let start = Instant::now();
        let Counterexample { seed, faults, .. } = find(name, variant)?;
        let time = start.elapsed().as_millis();
        let number = source.rsplit('/').next().unwrap_or_default();
        println!("| `{name}` | [{number}](https://github.com/{source}) | {} | {time} ms | {faults} |", seed + 1);
        survive(name, variant, SEEDS)?;
    }
    Ok(ExitCode::SUCCESS)
}

#[test]
fn each_bug_is_found_shrunk_and_repeated_until_it_is_mended() -> Result<()> {
    for (name, _, variant) in BUGS {
        let failure = find(name, variant)?;
        assert!((1..=3).contains(&failure.faults), "{name}: {:#?}", failure.story);

        let saved = Scenario::parse("saved.yaml", &failure.scenario("."))?;
        let repeated = saved.run(&variant(Registry::built_in(), true)).err().expect(name).to_string();
        let message = |error: &str| error.lines().next().and_then(|line| line.rsplit(": ").next()).map(String::from);
        assert_eq!(message(&repeated), message(&failure.problem.to_string()), "{name}");
        saved.run(&variant(Registry::built_in(), false)).map_err(|error| error.note(name))?;
    }
    Ok(())
}

#[test]
#[ignore = "slow without optimisation"]
fn each_mended_variant_survives() -> Result<()> {
    BUGS.into_iter().try_for_each(|(name, _, variant)| survive(name, variant, 150))
}
