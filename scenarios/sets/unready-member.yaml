name: an ordered StatefulSet does not scale down while a pod that stays is not ready
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - world: {unready: pod/db-0}
  - expect: {object: statefulset/db, matches: {status: {readyReplicas: 2}}}
  - patch: {object: statefulset/db, merge: {spec: {replicas: 2}}}
  - wait: 5s
  - expect: {object: pod/db-2, matches: {metadata: {deletionTimestamp: null}}}
  - world: {ready: pod/db-0}
  - wait: 2s
  - expect: {object: pod/db-2, absent: true}
