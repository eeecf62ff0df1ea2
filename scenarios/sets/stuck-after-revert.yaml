name: an ordered rollout that broke a pod stays stuck after a revert, until that pod is deleted
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - patch:
      object: statefulset/db
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/db:broken"}]}}}}
  - wait: 3s
  - expect: &broken
      object: pod/db-2
      matches: {metadata: {deletionTimestamp: null}, spec: {containers: [{image: "example.com/db:broken"}]}}
  - patch:
      object: statefulset/db
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/db:1"}]}}}}
  - wait: 8s
  - expect: *broken
  - expect: {object: statefulset/db, matches: {status: {observedGeneration: 3, readyReplicas: 2, updatedReplicas: 2}}}
  - delete: pod/db-2
  - wait: 3s
  - expect: {object: statefulset/db, matches: {status: {readyReplicas: 3, updatedReplicas: 3}}}
