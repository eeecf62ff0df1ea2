name: a slow foreground deletion reaches the pods of a dependent that does not block it
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch:
      object: replicasets
      json:
        - {op: replace, path: /metadata/ownerReferences/0/blockOwnerDeletion, value: false}
        - {op: add, path: /metadata/finalizers, value: [example.com/hold]}
  - fault: {type: conflict, reconciler: garbage-collector}
  - delete: {object: deployment/web, cascade: foreground}
  - wait: 1m
  - expect: {object: replicasets, count: 1}
  - expect: {object: pods, absent: true}
