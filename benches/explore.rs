//! Runs per second of `explore`, on a rollout of three replicas behind a Service.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kreplay::{Registry, Scenario};

const SEEDS: u64 = 500;

fn explore(criterion: &mut Criterion) {
    let (scenario, registry) = (Scenario::open("benches/rollout.yaml").unwrap(), Registry::built_in());
    let mut group = criterion.benchmark_group("explore");
    group.sample_size(10).throughput(Throughput::Elements(SEEDS));
    group.bench_function("rollout", |bencher| {
        bencher.iter(|| assert_eq!(scenario.explore(&registry, 0..SEEDS).unwrap().runs, SEEDS));
    });
}

criterion_group!(benches, explore);
criterion_main!(benches);
