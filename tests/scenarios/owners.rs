//! Ownership that a scenario file cannot set up, as it knows no uids.

use kreplay::{DeleteOptions, Propagation, Registry, Simulation, Write};
use serde_json::json;

/// Applies the ConfigMap `name`, which blocks the deletion of the one called `owner`.
fn own(cluster: &mut Simulation, name: &str, owner: Option<&str>) {
    let owners: Vec<_> =
        owner.iter().map(|owner| cluster.find(&format!("cm/{owner}")).unwrap()[0].controller_ref()).collect();
    let metadata = json!({"name": name, "ownerReferences": owners});
    cluster.apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})).unwrap();
}

#[test]
fn a_cycle_of_owners_does_not_hold_a_foreground_deletion_up() {
    let mut cluster = Simulation::new(&Registry::built_in()).unwrap();
    for (name, owner) in [("a", None), ("b", Some("a")), ("c", Some("b")), ("a", Some("c"))] {
        own(&mut cluster, name, owner);
    }
    assert_eq!(cluster.find("cm").unwrap().len(), 3);

    let mut options = DeleteOptions::default();
    options.propagation = Some(Propagation::Foreground);
    let delete = Write::delete_with(cluster.find("cm/a").unwrap()[0].key(), options);
    cluster.write(&delete).unwrap().unwrap();
    assert!(cluster.find("cm").unwrap().is_empty());
}
