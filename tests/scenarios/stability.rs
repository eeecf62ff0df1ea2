//! What has nothing to do with a snapshot changes none of its lines.

use kreplay::{Context, Key, Kind, Output, Plan, Reconciler, Registry, Scenario, Spec, Unknown, Write};
use serde_json::json;

/// In every name or namespace that is added here.
const MARK: &str = "unrelated";

const UNRELATED_OBJECTS: &str = "
steps:
  - apply:
      - {apiVersion: v1, kind: Namespace, metadata: {name: unrelated}}
      - {apiVersion: v1, kind: Secret, metadata: {name: unrelated}}
      - apiVersion: v1
        kind: Service
        metadata: {name: a, namespace: unrelated}
        spec: {type: LoadBalancer, selector: {app: a}, ports: [{port: 80}]}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: a, namespace: unrelated}
        spec:
          replicas: 0
          selector: {matchLabels: {app: a}}
          template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}
";

/// Writes a ConfigMap for every pod, so it uses up revisions and turns in the queue.
#[derive(Clone)]
struct Busybody;

impl Reconciler for Busybody {
    fn spec(&self) -> Spec {
        let notes = Output::derived(Kind::CONFIG_MAP, |map| map.name().starts_with(MARK));
        Spec::new("busybody").reads(Kind::POD).owns(notes)
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let note = Key::new(key.cluster(), Kind::CONFIG_MAP, "kube-system", &format!("{MARK}-{}", key.name()));
        Ok(Plan::none().and(cx.object(&note)?.is_none().then(|| Write::create(&note, json!({})))))
    }
}

/// The objects of all snapshots that were not added here.
fn snapshots(scenario: kreplay::Result<Scenario>, registry: &Registry) -> Vec<String> {
    let finished = scenario.and_then(|scenario| scenario.run(registry)).unwrap_or_else(|error| panic!("{error}"));
    let objects = finished.snapshots.iter().flat_map(|snapshot| snapshot.text.split("--- # ").skip(1));
    objects.filter(|object| !object.lines().next().unwrap().contains(MARK)).map(Into::into).collect()
}

#[test]
fn another_reconciler_and_unrelated_objects_change_no_line() {
    let mut compared = 0;
    for path in Scenario::files_in("scenarios").unwrap() {
        let text = std::fs::read_to_string(&path).unwrap();
        if !text.contains("- snapshot:") {
            continue;
        }
        let plain = snapshots(Scenario::open(&path), &Registry::built_in());
        let crowded = text.replacen("\nsteps:\n", UNRELATED_OBJECTS, 1);
        assert_ne!(crowded, text);
        let crowded = snapshots(Scenario::parse(&path, &crowded), &Registry::built_in().with(Busybody));
        assert_eq!(plain, crowded, "{}", path.display());
        compared += plain.len();
    }
    assert!(compared >= 10, "only {compared} objects were compared");
}
