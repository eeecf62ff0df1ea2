name: a ReplicaSet that does not see its new pods makes no more
invariants: [{name: there are at most two pods, with: {pods: pods}, cel: size(pods) <= 2}]
steps:
  - fault: {type: lag, reconciler: replica-set, kind: pods, for: 10m}
  - apply: ../manifests/workers.yaml
  - recover
  - expect: {object: pods, count: 2}
