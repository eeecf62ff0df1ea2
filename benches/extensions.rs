//! Benchmarks of `brokers`, `global-services` and `enlist`, each at two sizes a factor of ten apart.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use kreplay::{Registry, Simulation};
use serde_json::{Value, json};

const SIZES: [u64; 2] = [20, 200];

/// Measures applying the manifests that `prepare` gives for each size, each to the cluster it names.
fn measure(criterion: &mut Criterion, name: &str, prepare: impl Fn(u64) -> (Simulation, Vec<(&'static str, Value)>)) {
    let mut group = criterion.benchmark_group(name);
    for size in SIZES {
        let (start, manifests) = prepare(size);
        let run = |mut simulation: Simulation| {
            for (cluster, manifest) in &manifests {
                simulation.use_cluster(cluster).unwrap();
                simulation.apply(manifest).unwrap();
            }
            simulation
        };
        let writes =
            |simulation: &Simulation| simulation.engine().activity().map(|activity| activity.writes).sum::<u64>();
        assert!(writes(&run(start.clone())) > writes(&start), "{name} has nothing to do");
        group.throughput(Throughput::Elements(size));
        group.bench_function(BenchmarkId::from_parameter(size), |bencher| {
            bencher.iter_batched(|| start.clone(), run, BatchSize::SmallInput);
        });
    }
}

/// A new broker whose catalog has that many plans, five to a service.
fn brokers(criterion: &mut Criterion) {
    measure(criterion, "brokers", |plans| {
        let entry = |id: String| json!({"id": id, "name": id, "description": "An entry"});
        let service = |index| {
            let mut service = entry(format!("service-{index}"));
            service["plans"] = (0..5).map(|plan| entry(format!("plan-{index}-{plan}"))).collect();
            service
        };
        let catalog = json!({"services": (0..plans / 5).map(service).collect::<Value>()});
        let registry = Registry::built_in().with_catalogs([("b", catalog.to_string())]).unwrap();
        let broker = json!({"apiVersion": "servicecatalog.k8s.io/v1beta1", "kind": "ClusterServiceBroker",
            "metadata": {"name": "b"}, "spec": {"url": "https://broker.example.com"}});
        (Simulation::new(&registry.only(&["brokers"]).unwrap()).unwrap(), vec![("", broker)])
    });
}

/// That many Services, each arriving in two clusters with a slice.
fn global_services(criterion: &mut Criterion) {
    measure(criterion, "global-services", |services| {
        let registry = Registry::built_in().only(&["global-services"]).unwrap();
        let export = |index, cluster| {
            let name = format!("web-{index}");
            let labels = json!({"mirror.semaphore.uw.io/global-service": "true", "kubernetes.io/service-name": name});
            let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "labels": labels},
                "spec": {"ports": [{"port": 80}]}});
            let slice = json!({"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
                "metadata": {"name": format!("{name}-{cluster}"), "labels": labels}, "endpoints": [{"addresses": ["10.0.0.1"]}]});
            [(cluster, service), (cluster, slice)]
        };
        let manifests = (0..services).flat_map(|index| [export(index, "east"), export(index, "west")]).flatten();
        (Simulation::with_clusters(&registry, &["east", "west"]).unwrap(), manifests.collect())
    });
}

/// One more source in a namespace that has that many, four to a record.
fn enlist(criterion: &mut Criterion) {
    measure(criterion, "enlist", |sources| {
        let deployment = |index: u64| {
            let labels = json!({"app": format!("web-{index}")});
            let annotations =
                json!({"skupper.io/proxy": "http", "skupper.io/address": format!("address-{}", index / 4)});
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": labels["app"], "annotations": annotations},
                "spec": {"selector": {"matchLabels": labels},
                    "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": "web"}]}}}})
        };
        let mut simulation = Simulation::new(&Registry::built_in().only(&["enlist"]).unwrap()).unwrap();
        (0..sources).for_each(|index| simulation.apply(&deployment(index)).unwrap());
        (simulation, vec![("", deployment(sources))])
    });
}

criterion_group!(benches, brokers, global_services, enlist);
criterion_main!(benches);
