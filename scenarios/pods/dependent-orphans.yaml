name: a dependent with the orphan finalizer leaves its own dependents behind
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: replicasets, merge: {metadata: {finalizers: [orphan]}}}
  - delete: deployment/web
  - wait: 2s
  - expect: {object: replicasets, absent: true}
  - expect: {object: pods, count: 4, matches: {metadata: {ownerReferences: [], deletionTimestamp: null}}}
