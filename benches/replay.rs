//! The cost of reading events, and reconcile throughput, on a real recording and in simulation.

use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kreplay::{Registry, Replay, Simulation, Trace};
use serde::de::IgnoredAny;
use serde_json::json;

fn churn() -> Vec<u8> {
    let packed = include_bytes!("../recordings/churn/watch.jsonl.zst");
    zstd::decode_all(&packed[..]).expect("the recording is whole")
}

fn only(names: &[&str]) -> Registry {
    Registry::built_in().only(names).expect("the names are built in")
}

/// A replay without reconcilers, against the least that any reader of JSON has to do.
fn reading(criterion: &mut Criterion) {
    let bytes = churn();
    let (trace, none) = (Trace::from_bytes("churn", bytes.clone()), only(&["none"]));
    let mut group = criterion.benchmark_group("reading");
    group.throughput(Throughput::Bytes(bytes.len() as u64));
    let text = String::from_utf8(bytes).expect("the recording is text");
    group.bench_function("skip-each-line", |bencher| {
        bencher.iter(|| text.lines().filter(|line| serde_json::from_str::<IgnoredAny>(line).is_ok()).count());
    });
    group.bench_function("replay", |bencher| bencher.iter(|| Replay::new(&trace, &none).run().unwrap()));
    group.finish();
}

/// Reconciles per second over a whole replay, reading included.
fn reconciling(criterion: &mut Criterion) {
    let trace = Trace::from_bytes("churn", churn());
    let mut group = criterion.benchmark_group("reconciles");
    for (name, registry) in [
        ("services-shadow", only(&["services"])),
        ("services-drive", only(&["services"]).drive(&["services"]).unwrap()),
        ("pods-shadow", only(&["pods"])),
    ] {
        let run = || Replay::new(&trace, &registry).run().unwrap();
        group.throughput(Throughput::Elements(run().engine.activity().map(|activity| activity.reconciles).sum()));
        group.bench_function(name, |bencher| bencher.iter(run));
    }
    group.throughput(Throughput::Elements(scale_up().engine().activity().map(|activity| activity.reconciles).sum()));
    group.bench_function("scale-up", |bencher| bencher.iter(scale_up));
    group.finish();
}

/// Drives 100 Deployments of 10 pods, each with a Service, to ready.
fn scale_up() -> Simulation {
    let mut cluster = Simulation::new(&Registry::built_in()).unwrap();
    for number in 0..100 {
        let (metadata, labels) = (json!({"name": format!("app-{number}")}), json!({"app": format!("app-{number}")}));
        let template =
            json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}});
        let workload = json!({"replicas": 10, "selector": {"matchLabels": labels}, "template": template});
        let service = json!({"selector": labels, "ports": [{"port": 80}]});
        cluster
            .apply(&json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": workload}))
            .unwrap();
        cluster.apply(&json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": service})).unwrap();
    }
    cluster.wait(Duration::from_secs(2)).unwrap();
    cluster
}

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = reading, reconciling
}
criterion_main!(benches);
