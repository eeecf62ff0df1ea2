name: a ReplicaSet that is created again gets its pods at once
explore: {within: 1m}
steps:
  - apply: ../../scenarios/manifests/workers.yaml
  - delete: replicaset/workers
  - apply: ../../scenarios/manifests/workers.yaml
