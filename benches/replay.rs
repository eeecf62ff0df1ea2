//! Decoding, the store, each family of reconcilers, snapshots and the whole replay, on the recordings `churn` and `life`.

use std::time::Duration;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use kreplay::{Event, Kind, Object, Query, Registry, Replay, Simulation, Store, Time, Trace};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

fn churn() -> Vec<u8> {
    let packed = include_bytes!("../recordings/churn/watch.jsonl.zst");
    zstd::decode_all(&packed[..]).expect("the recording is whole")
}

fn events() -> Vec<Event> {
    Trace::from_bytes("churn", churn()).events().unwrap().map(Result::unwrap).collect()
}

fn fold(mut store: Store, events: &[Event]) -> Store {
    events.iter().for_each(|event| store.apply(event).for_each(drop));
    store
}

fn only(names: &[&str]) -> Registry {
    Registry::built_in().only(names).expect("the names are built in")
}

/// From text to events, against the least that any reader of JSON has to do; and from objects to views and trees.
fn decoding(criterion: &mut Criterion) {
    #[derive(Deserialize)]
    struct Reporting {
        status: Option<Value>,
    }

    let (text, events) = (String::from_utf8(churn()).expect("the recording is text"), events());
    let trace = Trace::from_bytes("churn", text.clone());
    let mut group = criterion.benchmark_group("decoding");
    group.throughput(Throughput::Bytes(text.len() as u64));
    group.bench_function("skip-each-line", |bencher| {
        bencher.iter(|| text.lines().filter(|line| serde_json::from_str::<IgnoredAny>(line).is_ok()).count());
    });
    group.bench_function("events", |bencher| bencher.iter(|| trace.events().unwrap().count()));

    let objects = || events.iter().filter_map(|event| event.fact.object());
    group.bench_function("trees", |bencher| {
        bencher.iter(|| objects().map(Object::tree).filter(Value::is_object).count())
    });
    group.bench_function("status-views", |bencher| {
        // A version keeps its views, so each round needs new ones.
        let copies = || objects().map(|object| Object::parse(object.key().cluster(), object.json()).unwrap()).collect();
        let has_status = |object: &&Object| object.view::<Reporting>().unwrap().status.is_some();
        bencher.iter_batched_ref(
            copies,
            |all: &mut Vec<_>| all.iter().filter(has_status).count(),
            BatchSize::LargeInput,
        );
    });
}

/// Folding events with and without indexes to keep up, and querying.
fn store(criterion: &mut Criterion) {
    let events = events();
    let (first, second) = events.split_at(events.len() / 2);
    let (plain, indexed) = (fold(Store::default(), first), fold(Store::default(), first));
    let pods: Vec<&Object> = plain.objects().filter(|object| object.kind() == Kind::POD).collect();
    let neighbours = |pod: &&Object| {
        let (key, app) = (pod.key(), pod.labels().get("app").unwrap_or_default());
        indexed.select(key.cluster(), Kind::SERVICE, Query::Selecting(pod)).len()
            + indexed.select(key.cluster(), Kind::POD, Query::Labelled(key.namespace(), "app", app)).len()
    };
    assert!(pods.iter().map(neighbours).sum::<usize>() > 0, "the queries find nothing");

    let mut group = criterion.benchmark_group("store");
    group.throughput(Throughput::Elements(second.len() as u64));
    for (name, start) in [("fold", &plain), ("fold-with-indexes", &indexed)] {
        group.bench_function(name, |bencher| {
            bencher.iter_batched(|| start.clone(), |store| fold(store, second), BatchSize::SmallInput);
        });
    }
    group.throughput(Throughput::Elements(2 * pods.len() as u64));
    group.bench_function("queries", |bencher| bencher.iter(|| pods.iter().map(neighbours).sum::<usize>()));
}

/// Reconciles per second, reading included. `extensions.rs` has the family `brokers`.
fn families(criterion: &mut Criterion) {
    let trace = Trace::from_bytes("churn", churn());
    let mut group = criterion.benchmark_group("families");
    for family in ["services", "pods"] {
        let driving = only(&[family, "world"]).drive(&[family]).unwrap();
        for (mode, registry) in [("shadow", only(&[family])), ("drive", driving)] {
            let run = || Replay::new(&trace, &registry).run().unwrap();
            group.throughput(Throughput::Elements(run().engine.activity().map(|activity| activity.reconciles).sum()));
            group.bench_function(format!("{family}-{mode}"), |bencher| bencher.iter(run));
        }
    }
}

/// Reconciles per second of the controllers that `churn` has no work for.
fn workloads(criterion: &mut Criterion) {
    let packed = include_bytes!("../recordings/kubelets/life/watch.jsonl.zst");
    let trace = Trace::from_bytes("life", zstd::decode_all(&packed[..]).expect("the recording is whole"));
    let mut group = criterion.benchmark_group("workloads");
    for name in ["stateful-set", "daemon-set", "job", "cron-job", "disruption", "volume-binding"] {
        let registry = only(&[name]);
        let run = || Replay::new(&trace, &registry).run().unwrap();
        let reconciles = run().engine.activity().map(|activity| activity.reconciles).sum();
        assert!(reconciles > 0, "{name} has no work");
        group.throughput(Throughput::Elements(reconciles));
        group.bench_function(name, |bencher| bencher.iter(run));
    }
}

fn snapshots(criterion: &mut Criterion) {
    let store = fold(Store::default(), &events());
    let mut group = criterion.benchmark_group("snapshots");
    group.throughput(Throughput::Elements(store.objects().count() as u64));
    group.bench_function("yaml", |bencher| bencher.iter(|| store.snapshot(store.objects(), Time::EPOCH)));
}

/// Events per second, replayed or simulated.
fn whole(criterion: &mut Criterion) {
    let trace = Trace::from_bytes("churn", churn());
    let mut group = criterion.benchmark_group("whole");
    group.throughput(Throughput::Elements(events().len() as u64));
    for (name, registry) in [("no-reconciler", only(&["none"])), ("every-reconciler", Registry::built_in())] {
        group.bench_function(name, |bencher| bencher.iter(|| Replay::new(&trace, &registry).run().unwrap()));
    }
    group.throughput(Throughput::Elements(scale_up().engine().observer().len() as u64));
    group.bench_function("scale-up", |bencher| bencher.iter(scale_up));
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
    targets = decoding, store, families, workloads, snapshots, whole
}
criterion_main!(benches);
