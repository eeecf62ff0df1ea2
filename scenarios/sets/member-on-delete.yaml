name: under OnDelete a StatefulSet's pod gets the new template only when someone deletes it
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - patch: {object: statefulset/db, merge: {spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}}}
  - patch:
      object: statefulset/db
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/db:2"}]}}}}
  - wait: 3s
  - expect: {object: statefulset/db, matches: {status: {observedGeneration: 3, currentReplicas: 3, updatedReplicas: null}}}
  - delete: pod/db-1
  - wait: 3s
  - expect: {object: pod/db-1, matches: {spec: {containers: [{image: "example.com/db:2"}]}}}
  - expect: {object: statefulset/db, matches: {status: {currentReplicas: 2, updatedReplicas: 1, availableReplicas: 3}}}
