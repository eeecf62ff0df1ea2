name: an adoption that is under way when its owner is orphaned costs the pod
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: stray, labels: {app: worker}}
      spec: {containers: [{name: app, image: "example.com/worker:1"}]}
  - wait: 2s
  - fault: {type: late-write, reconciler: replica-set, for: 1s}
  - apply: ../manifests/workers.yaml
  - delete: {object: replicaset/workers, cascade: orphan}
  - wait: 1m
  - expect: {object: pod/stray, absent: true}
