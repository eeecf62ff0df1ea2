name: pods below a partition keep the old template, also when they are made anew
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - patch: {object: statefulset/db, merge: {spec: {updateStrategy: {rollingUpdate: {partition: 2}}}}}
  - patch:
      object: statefulset/db
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/db:2"}]}}}}
  - wait: 3s
  - expect: {object: statefulset/db, matches: {status: {currentReplicas: 2, updatedReplicas: 1, availableReplicas: 3}}}
  - expect: {object: pod/db-2, matches: {spec: {containers: [{image: "example.com/db:2"}]}}}
  - delete: pod/db-0
  - wait: 3s
  - expect:
      object: pod/db-0
      matches: {metadata: {deletionTimestamp: null}, spec: {containers: [{image: "example.com/db:1"}]}}
  - patch: {object: statefulset/db, merge: {spec: {updateStrategy: {rollingUpdate: {partition: 0}}}}}
  - wait: 5s
  - expect: {object: pods, count: 3, matches: {spec: {containers: [{image: "example.com/db:2"}]}}}
