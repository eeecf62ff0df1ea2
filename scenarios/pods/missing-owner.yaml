name: an object goes when its last owner is gone, and a namesake is no owner
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: gone}}
  - apply:
      apiVersion: v1
      kind: Secret
      metadata:
        name: dependent
        ownerReferences: [&ghost {apiVersion: v1, kind: ConfigMap, name: gone, uid: 00000000-0000-4000-8000-000000000000}]
  - expect: {object: secret/dependent, absent: true}
  - apply: ../manifests/web.yaml
  - patch:
      object: replicasets
      json: [{op: add, path: /metadata/ownerReferences/-, value: *ghost}]
  - expect: {object: replicasets, matches: {metadata: {ownerReferences: [{kind: Deployment}]}}}
