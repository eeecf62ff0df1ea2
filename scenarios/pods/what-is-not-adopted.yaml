name: a ReplicaSet adopts neither a terminating pod nor another controller's
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: leaving, labels: {app: worker}, finalizers: [example.com/hold]}
      spec:
        nodeName: node-1
        containers: [{name: app, image: "example.com/app:1"}]
  - delete: pod/leaving
  - apply:
      apiVersion: v1
      kind: ReplicationController
      metadata: {name: rival}
      spec:
        template:
          metadata: {labels: {app: worker, of: rival}}
          spec:
            containers: [{name: app, image: "example.com/app:1"}]
  - apply: ../manifests/workers.yaml
  - expect: {object: pod/leaving, matches: {metadata: {ownerReferences: []}}}
  - expect: {object: pods, count: 1, matches: {metadata: {ownerReferences: [{name: rival}]}}}
  - expect: {object: pods, count: 2, matches: {metadata: {ownerReferences: [{name: workers}]}}}
