name: the garbage collector removes the dependents of an owner that it never saw
steps:
  - fault: {type: skip, reconciler: garbage-collector, kind: deployments, for: 1s}
  - apply: ../manifests/web.yaml
  - delete: deployment/web
  - recover
  - expect: {object: pods, absent: true}
