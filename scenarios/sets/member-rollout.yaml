name: a StatefulSet replaces one pod at a time, and a rollback reuses the old revision
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - invariant: {name: two pods are ready, object: statefulset/db, cel: self.status.readyReplicas >= 2}
  - patch:
      object: statefulset/db
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/db:2"}]}}}}
  - wait: 7s
  - expect:
      object: statefulset/db
      cel: self.status.observedGeneration == 2 && self.status.currentRevision == self.status.updateRevision
  - expect: {object: pods, count: 3, matches: {spec: {containers: [{image: "example.com/db:2"}]}}}
  - patch:
      object: statefulset/db
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/db:1"}]}}}}
  - wait: 7s
  - expect: {object: pods, count: 3, matches: {spec: {containers: [{image: "example.com/db:1"}]}}}
  - expect:
      object: controllerrevisions
      count: 2
      cel: "self.revision == (self.data.spec.template.spec.containers[0].image == 'example.com/db:1' ? 3 : 2)"
