//! What expectations accept, and what they say when they fail.

use crate::{assert_has, failure, passes, support};

fn after_cart(steps: &str) -> String {
    format!("steps:\n  - apply: cart.yaml\n  - wait: 2s\n  - {steps}")
}

#[test]
fn cel_sees_the_object_and_the_lists_that_it_names() {
    for expectation in [
        "{object: endpoints/cart, cel: 'size(self.subsets[0].addresses) == 2'}",
        "{object: svc/cart, cel: 'self.spec.ports[0].port + 1 == 81'}",
        "{object: svc/cart, cel: 'self.spec.?externalName.orValue(\"none\") == \"none\"'}",
        "{object: pods, cel: 'self.metadata.name.split(\"-\")[1] == \"0\"', count: 1}",
        "{object: pods, cel: 'self.status.podIP.matches(\"^192\")', absent: true}",
        "{object: pods, with: {nodes: nodes}, cel: 'nodes.exists(n, n.metadata.name == self.spec.nodeName)'}",
        "{with: {pods: pods, nodes: nodes}, cel: 'size(pods) + 1 == size(nodes)'}",
    ] {
        passes(&after_cart(&format!("expect: {expectation}")));
    }
}

#[test]
fn an_expression_that_cannot_be_evaluated_never_counts_as_false() {
    for (cel, message) in [
        ("self.status.phse == 'Failed'", "reads `phse`, which is absent"),
        ("self.status.phase", "gives a string"),
        ("self.status.phase == failed", "Undeclared reference to 'failed'"),
    ] {
        assert_has(&failure(&after_cart(&format!("expect: {{object: pods, absent: true, cel: \"{cel}\"}}"))), message);
    }
}

#[test]
fn a_failure_shows_what_was_there_and_the_last_events() {
    let failures = [
        "world: {unready: pod/cart-1}\n  - expect: {object: endpoints/cart, matches: {kind: Service}}",
        "world: {unready: pod/cart-1}\n  - expect: {object: pod/cart-1, matches: {status: {containerStatuses: [{ready: true}]}}}",
        "expect: {object: pods, cel: self.status.phase == 'Pending'}",
        "expect: {object: svc/cart, matches: {spec: {ports: [{}, {}]}}}",
        "expect: {object: svc, absent: true}",
        "expect: {object: pod/crat-1, count: 1}",
        "delete: pod/cart-1\n  - wait: 5s\n  - expect: {object: pod/cart-1, matches: {status: {phase: Running}}}",
        "expect: {with: {pods: pods}, cel: size(pods) == 3}",
        "expect: {refused: Conflict}",
        "delete: pod/none",
    ];
    let text: Vec<String> = failures.iter().map(|steps| failure(&after_cart(steps))).collect();
    support::assert_snapshot("testing", "failed-expectations", &text.join("\n\n"));
}

#[test]
fn statuses_set_by_hand_stay_when_the_kubelets_are_off() {
    passes(
        "
without: [kubelet, pod-gc]
steps:
  - apply: cart.yaml
  - wait: 1h
  - expect: {object: pods, matches: {status: {phase: Pending}}}
  - patch:
      object: pod/cart-0
      subresource: status
      merge: {status: {phase: Running, podIP: 10.0.0.7, conditions: [{type: Ready, status: 'True'}]}}
  - expect: {object: endpoints/cart, matches: {subsets: [{addresses: [{ip: 10.0.0.7}]}]}}",
    );
}

#[test]
fn a_defined_kind_can_be_named_before_it_has_objects() {
    passes(
        "
steps:
  - apply:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: mice.example.com}
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: Mouse, plural: mice, shortNames: [ms]}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - expect: {object: mice, absent: true}
  - apply: {apiVersion: example.com/v1, kind: Mouse, metadata: {name: a}, spec: {legs: 4}}
  - expect: {object: ms --field-selector spec.legs=4, count: 1}
  - expect: {object: ms --field-selector spec.legs=3, count: 0}",
    );
}
