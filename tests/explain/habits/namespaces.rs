//! `namespace`.

use serde_json::json;

use super::case::{Case, at};

#[test]
fn nothing_else_is_deleted_until_the_pods_are_gone() {
    let case = Case::open("namespace-pods-first");
    case.assert_clear(&[]);
    case.clone().unwatched("Pod").assert_clear(&[]);
    case.clone().of_version("v1.31.9").assert_clear(&[]);
    case.clone()
        .of_version("v1.26.3")
        .without("Service", 1)
        .without("Namespace", 16)
        .lasting(200)
        .assert_finds(&["Service shop/a", "10:00:15"]);
    case.without("Service", 1).without("Namespace", 16).lasting(400).assert_finds(&["Service shop/a was not deleted"]);
}

#[test]
fn the_pause_between_sweeps_follows_the_longest_grace_period() {
    let case = Case::open("namespace-long-grace");
    case.assert_clear(&[]);
    case.clone().patch("Pod", json!({"spec": {"terminationGracePeriodSeconds": 30}})).assert_finds(&["Namespace shop"]);
    case.without("Namespace", 16).lasting(400).assert_finds(&["Namespace shop"]);
}

#[test]
fn a_pause_may_have_begun_before_the_trace() {
    let case = Case::open("namespace-pods-first").without("Pod", 0).without("Service", 1).without("Namespace", 11);
    case.assert_finds(&["Service shop/a was not deleted"]);
    case.patch("Namespace", json!({"metadata": {"deletionTimestamp": at(0)}})).assert_clear(&[]);
}

#[test]
fn a_namespace_waits_for_one_of_ten_workers() {
    let alone = Case::open("namespace-pods-first").without("Pod", 0).without("Service", 1).without("Namespace", 11);
    let others = (0..30).fold(alone, |case, number| {
        let metadata =
            json!({"name": format!("old-{number}"), "uid": format!("uid-{number}"), "creationTimestamp": at(10)});
        case.add(10, "ADDED", "Namespace/shop", &json!({"metadata": metadata}))
    });
    others.assert_clear(&[]);
    others.lasting(400).assert_finds(&["Service shop/a was not deleted", "namespace.concurrentNamespaceSyncs=10"]);
}
