name: a StatefulSet starts its pods in order, updates them, and scales down
without: [deployment, replica-set, stateful-set, job, endpoint-slices]
steps:
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 2
        serviceName: db
        selector: {matchLabels: {app: db}}
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "example.com/db:1"}]}}
  - expect: {object: pods, count: 1}
  - wait: 3s
  - expect: {object: statefulset/db, matches: {status: {readyReplicas: 2}}}
  - patch: {object: statefulset/db, strategic: {spec: {template: {spec: {containers: [{name: db, image: "example.com/db:2"}]}}}}}
  - wait: 6s
  - expect: {object: statefulset/db, cel: self.status.currentRevision == self.status.updateRevision}
  - snapshot: updated
  - patch: {object: statefulset/db, merge: {spec: {replicas: 1}}}
  - wait: 2s
  - expect: {object: pod/db-1, absent: true}
