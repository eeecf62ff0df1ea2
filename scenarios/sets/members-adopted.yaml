name: a StatefulSet that is made anew adopts its pods and its revision, and restarts nothing
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - invariant: {name: no pod is stopped, object: pods, cel: "!has(self.metadata.deletionTimestamp)"}
  - delete: {object: statefulset/db, cascade: orphan}
  - expect: {object: statefulset/db, absent: true}
  - expect: {object: pods, count: 3, matches: {metadata: {ownerReferences: null}}}
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - expect: {object: pods, count: 3, matches: &owned {metadata: {ownerReferences: [{name: db}]}}}
  - expect: {object: controllerrevisions, count: 1, matches: *owned}
