name: a cluster-wide object that names a namespaced owner is left alone
steps:
  - apply:
      apiVersion: v1
      kind: Namespace
      metadata:
        name: owned
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: gone, uid: 00000000-0000-4000-8000-000000000000}]
  - wait: 1m
  - expect: {object: namespace/owned, matches: {status: {phase: Active}}}
