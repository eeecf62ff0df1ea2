//! What each `fault` step does.

use crate::{assert_has, failure, passes};

const READY: &str = "{object: endpoints/cart, matches: {subsets: [{addresses: [{}, {}]}]}}";
const ONE_UNREADY: &str = "{object: endpoints/cart, matches: {subsets: [{notReadyAddresses: [{}]}]}}";

/// A pod turns unready under `fault`, and the Endpoints say so only after `delay`.
#[track_caller]
fn delays_endpoints(fault: &str, delay: &str) {
    passes(&format!(
        "steps:
  - apply: cart.yaml
  - wait: 2s
  - fault: {{reconciler: endpoints, {fault}}}
  - world: {{unready: pod/cart-1}}
  - expect: {READY}
  - wait: {delay}
  - expect: {ONE_UNREADY}
  - recover"
    ));
}

#[test]
fn a_reconciler_is_late_for_as_long_as_its_fault_lasts() {
    for r#type in ["lag, kind: pods", "skip, kind: pods", "slow", "restart", "late-write"] {
        delays_endpoints(&format!("type: {type}, for: 3s"), "3s");
    }
    delays_endpoints("type: conflict", "5ms");
    delays_endpoints("type: failed-write", "5ms");
}

#[test]
fn a_write_whose_reply_is_lost_is_made_and_drops_the_rest_of_its_plan() {
    passes(
        "without: [kubelet, scheduler]
steps:
  - fault: {type: lost-reply, reconciler: replica-set, afterWrites: 1}
  - fault: {type: slow, reconciler: replica-set, afterWrites: 2, for: 1s}
  - apply: workers.yaml
  - expect: {object: pods, count: 1}
  - recover
  - expect: {object: replicaset/workers, with: {pods: pods}, cel: size(pods) == self.spec.replicas}",
    );
}

#[test]
fn a_restart_between_two_writes_loses_the_second() {
    passes(
        "steps:
  - fault: {type: restart, reconciler: replica-set, afterWrites: 2, for: 1m}
  - apply: workers.yaml
  - wait: 59s
  - expect: {object: pods, count: 1}
  - recover",
    );
}

#[test]
fn the_cloud_is_down_or_slow() {
    let service =
        "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: LoadBalancer, ports: [{port: 1}]}}";
    for r#type in ["outage", "slow-call"] {
        passes(&format!(
            "steps:
  - fault: {{type: {type}, reconciler: load-balancer, for: 10s}}
  - apply: {service}
  - wait: 9s
  - expect: {{object: svc/s, matches: {{status: {{loadBalancer: {{ingress: []}}}}}}}}
  - wait: 1m
  - expect: {{object: svc/s, matches: {{status: {{loadBalancer: {{ingress: [{{}}]}}}}}}}}"
        ));
    }
}

#[test]
fn an_incomplete_catalog_heals_at_the_next_relist() {
    let catalog = "{services: [{id: a, name: a, description: A, plans: [{id: p, name: p, description: P}]},
        {id: b, name: b, description: B, plans: [{id: q, name: q, description: Q}]}]}";
    passes(&format!(
        "steps:
  - world: {{broker: {{name: b, catalog: {catalog}}}}}
  - fault: {{type: incomplete, reconciler: broker}}
  - apply: {{apiVersion: servicecatalog.k8s.io/v1beta1, kind: ClusterServiceBroker, metadata: {{name: b}}, spec: {{url: 'https://b.example.com'}}}}
  - expect: {{object: clusterserviceplans, count: 1}}
  - recover
  - expect: {{object: clusterserviceplans, count: 2}}"
    ));
}

#[test]
fn a_fault_that_makes_no_sense_is_refused() {
    for (fault, message) in [
        ("{type: lag, reconciler: endpoints, for: 1s}", "the fault `lag` needs a `kind`"),
        ("{type: conflict, reconciler: endpoints, for: 1s}", "the fault `conflict` takes no `for`"),
        ("{type: slow, reconciler: endpoint, for: 1s}", "endpoints"),
        ("{type: lag, reconciler: endpoints, kind: nodes, for: 1s}", "`endpoints` does not read nodes"),
        ("{type: flood, reconciler: endpoints}", "flood"),
    ] {
        let error = failure(&format!("steps:\n  - fault: {fault}\n  - expect: {{object: nodes, count: 3}}"));
        assert_has(&error, "test.yaml:3:");
        assert_has(&error, message);
    }
}
