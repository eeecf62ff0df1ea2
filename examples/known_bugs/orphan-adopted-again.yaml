name: an orphaned ReplicaSet stays
steps:
  - apply: ../../scenarios/manifests/workers.yaml
  - patch: {object: replicaset/workers, merge: {metadata: {labels: {app: worker}}}}
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: workers}
      spec:
        selector: {matchLabels: {app: worker}}
        template:
          metadata: {labels: {app: worker}}
          spec: {containers: [{name: app, image: "example.com/worker:1"}]}
  - expect: {object: replicaset/workers, matches: {metadata: {ownerReferences: [{name: workers}]}}}
  - delete: {object: deployment/workers, cascade: orphan}
