# yaml-language-server: $schema=../../schema/scenario.json
name: dependents go with the owner that they name
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: adopted}}
      - apiVersion: v1
        kind: Secret
        metadata:
          name: dependent
          ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner}]
  - patch:
      object: configmap/adopted
      merge: {metadata: {ownerReferences: [{apiVersion: v1, kind: Secret, name: dependent}]}}
  - expect:
      object: configmap/adopted
      with: {secrets: secret/dependent}
      cel: self.metadata.ownerReferences[0].uid == secrets[0].metadata.uid
  - delete: configmap/owner
  - expect: {object: secret/dependent, absent: true}
  - expect: {object: configmap/adopted, absent: true}
  - apply:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: late
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner}]
  - expect: {refused: Invalid}
