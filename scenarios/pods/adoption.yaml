name: a ReplicaSet adopts a stray pod, and releases one that is relabelled
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: stray, labels: {app: worker}}
      spec:
        containers: [{name: app, image: "example.com/app:1"}]
  - apply: ../manifests/workers.yaml
  - wait: 2s
  - expect: {object: pods, count: 2}
  - expect:
      object: pod/stray
      matches: {metadata: {ownerReferences: [{kind: ReplicaSet, name: workers, controller: true}]}}
  - patch: {object: pod/stray, merge: {metadata: {labels: {app: debug}}}}
  - expect:
      object: pod/stray
      matches: {metadata: {ownerReferences: []}}
  - expect: {object: pods -l app=worker, count: 2}
