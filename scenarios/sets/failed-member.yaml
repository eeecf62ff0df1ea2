name: a StatefulSet replaces a pod that has failed, and restores the label that names a pod
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - patch: {object: pod/db-0, subresource: status, merge: {status: {phase: Failed}}}
  - wait: 2s
  - expect: {object: pod/db-0, matches: {status: {phase: Running}}}
  - patch: {object: pod/db-1, merge: {metadata: {labels: {statefulset.kubernetes.io/pod-name: null}}}}
  - expect: {object: pods -l statefulset.kubernetes.io/pod-name=db-1, count: 1}
  - expect:
      object: events --field-selector reason=SuccessfulUpdate
      matches: {message: update Pod db-1 in StatefulSet db successful}
