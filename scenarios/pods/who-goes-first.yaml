name: scaling down takes the unready pod first, and then the one that is cheapest to delete
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: unready, labels: {app: worker}}
      spec:
        containers: [{name: app, image: "example.com/app:1"}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: cheap, labels: {app: worker}, annotations: {controller.kubernetes.io/pod-deletion-cost: "-1"}}
      spec:
        containers: [{name: app, image: "example.com/app:1"}]
  - apply: ../manifests/workers.yaml
  - wait: 2s
  - patch: {object: replicaset/workers, merge: {spec: {replicas: 4}}}
  - wait: 2s
  - world: {unready: pod/unready}
  - patch: {object: replicaset/workers, merge: {spec: {replicas: 3}}}
  - wait: 2s
  - expect: {object: pod/unready, absent: true}
  - expect: {object: pod/cheap, count: 1}
  - patch: {object: replicaset/workers, merge: {spec: {replicas: 2}}}
  - wait: 2s
  - expect: {object: pod/cheap, absent: true}
