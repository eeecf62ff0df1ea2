//! Invariants see the states between two steps.

use crate::{assert_has, failure, passes, support};

fn rollout_with(invariant: &str) -> String {
    format!(
        "
steps:
  - apply: web.yaml
  - wait: 2s
  - invariant: {invariant}
  - patch:
      object: deployment/web
      strategic: {{spec: {{template: {{spec: {{containers: [{{name: app, image: 'web:2'}}]}}}}}}}}
  - wait: 10s
  - expect: {{object: deployment/web, matches: {{status: {{availableReplicas: 4, replicas: 4}}}}}}"
    )
}

#[test]
fn a_state_that_only_passes_through_breaks_an_invariant() {
    let available =
        |least| format!("{{name: available, object: deploy, cel: self.status.availableReplicas >= {least}}}");
    passes(&rollout_with(&available(3)));
    support::assert_snapshot("testing", "broken-invariant", &failure(&rollout_with(&available(4))));
}

#[test]
fn a_change_to_a_list_is_checked_though_the_object_is_unchanged() {
    let at_most = |most| {
        format!("{{name: few, object: svc/web, with: {{sets: rs}}, cel: has(self.spec) && size(sets) <= {most}}}")
    };
    passes(&rollout_with(&at_most(2)));
    assert_has(&failure(&rollout_with(&at_most(1))), "sets has 2 objects");
}

#[test]
fn a_deletion_from_a_list_is_checked() {
    let error = failure(&rollout_with(
        "{name: old, with: {pods: pods}, cel: 'pods.exists(p, p.spec.containers[0].image != \"web:2\")'}",
    ));
    assert_has(&error, "the invariant `old` is broken");
    assert_has(&error, "deleted by kubelet");
}

#[test]
fn old_self_is_the_version_before() {
    let only_grows = |field| format!("{{name: grows, object: rs, cel: self.{field} >= oldSelf.{field}}}");
    passes(&rollout_with(&only_grows("metadata.generation")));
    assert_has(
        &failure(&rollout_with(&only_grows("spec.replicas"))),
        "self.spec.replicas is 3; oldSelf.spec.replicas is 4",
    );
}

#[test]
fn an_invariant_of_the_file_holds_from_the_start() {
    let text = "invariants: [{name: none, object: nodes, cel: self.metadata.name != 'node-2'}]\nsteps: []";
    assert_has(&failure(text), "test.yaml:2:14: the invariant `none` is broken");
    let text =
        "invariants: [{name: runs, object: pods, cel: self.status.phase == 'Running'}]\nsteps: [apply: cart.yaml]";
    assert_has(&failure(text), "during the step at test.yaml:3:9");
}

#[test]
fn an_invariant_that_never_applied_fails() {
    assert_has(&failure(&rollout_with("{name: a, object: deploy/wbe, cel: has(self.spec)}")), "was never checked");
    assert_has(&failure(&rollout_with("{name: a, with: {all: pdos}, cel: size(all) < 9}")), "did you mean `pods`?");
}
