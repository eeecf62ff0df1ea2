name: a foreground deletion waits for the last pod
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: pods --first 1, merge: {metadata: {finalizers: [example.com/hold]}}}
  - delete: {object: deployment/web, cascade: foreground}
  - wait: 3s
  - expect: {object: pods, count: 1}
  - expect:
      object: replicasets
      matches: {metadata: {finalizers: [foregroundDeletion]}}
  - expect:
      object: deployment/web
      matches: {metadata: {finalizers: [foregroundDeletion]}}
  - patch: {object: pods, merge: {metadata: {finalizers: null}}}
  - expect: {object: deployment/web, absent: true}
