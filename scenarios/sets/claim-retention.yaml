name: claims go with their pod or with their StatefulSet, as its retention policy says
steps:
  - apply: ../manifests/queue.yaml
  - expect: {object: pods, count: 3}
  - patch:
      object: statefulset/queue
      merge: {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}}}
  - expect:
      object: persistentvolumeclaims
      count: 3
      matches: {metadata: {ownerReferences: [{kind: StatefulSet, name: queue, controller: true}]}}
  - patch: {object: statefulset/queue, merge: {spec: {replicas: 2}}}
  - wait: 1s
  - expect: {object: pvc/data-queue-2, absent: true}
  - expect: {object: persistentvolumeclaims, count: 2, matches: {metadata: {deletionTimestamp: null}}}
  - delete: statefulset/queue
  - wait: 1s
  - expect: {object: persistentvolumeclaims, absent: true}
