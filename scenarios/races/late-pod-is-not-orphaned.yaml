name: a pod whose creation is under way when its ReplicaSet is orphaned is collected
steps:
  - fault: {type: late-write, reconciler: replica-set, afterWrites: 2, for: 1s}
  - apply: ../manifests/workers.yaml
  - delete: {object: replicaset/workers, cascade: orphan}
  - wait: 1m
  - expect: {object: pods, count: 1}
