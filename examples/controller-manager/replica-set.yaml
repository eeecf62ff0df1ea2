name: a ReplicaSet replaces a pod, and its pods stay when it is deleted without them
without: [deployment, replica-set, stateful-set, job, endpoint-slices]
steps:
  - apply:
      apiVersion: apps/v1
      kind: ReplicaSet
      metadata: {name: workers}
      spec:
        replicas: 3
        selector: {matchLabels: {app: workers}}
        template: {metadata: {labels: {app: workers}}, spec: {containers: [{name: app, image: "example.com/worker:1"}]}}
  - wait: 2s
  - delete: pods --first 1
  - wait: 2s
  - expect: {object: replicaset/workers, matches: {status: {replicas: 3, readyReplicas: 3}}}
  - snapshot: replaced
  - delete: {object: replicaset/workers, cascade: orphan}
  - expect: {object: pods, count: 3, matches: {metadata: {ownerReferences: null}}}
