name: a foreground deletion does not wait for a dependent that does not block it
explore: # see ../races/foreground-reaches-further.yaml
  mayDiffer: [{object: pods}, {object: replicasets}, {object: endpoints}, {object: endpointslices}]
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch:
      object: replicasets
      json:
        - {op: replace, path: /metadata/ownerReferences/0/blockOwnerDeletion, value: false}
        - {op: add, path: /metadata/finalizers, value: [example.com/hold]}
  - delete: {object: deployment/web, cascade: foreground}
  - wait: 2s
  - expect: {object: deployment/web, absent: true}
  - expect: {object: replicasets, cel: has(self.metadata.deletionTimestamp)}
