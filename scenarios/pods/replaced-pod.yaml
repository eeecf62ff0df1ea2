name: a ReplicaSet replaces a pod that is deleted or evicted
steps:
  - apply: ../manifests/workers.yaml
  - wait: 2s
  - delete: pods --first 1
  - evict: pods --first 1
  - wait: 2s
  - expect: {object: pods, count: 2}
  - expect:
      object: replicaset/workers
      matches: {status: {replicas: 2, fullyLabeledReplicas: 2, readyReplicas: 2}}
