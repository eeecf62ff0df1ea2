# yaml-language-server: $schema=../../schema/scenario.json
name: a claim without a class is provisioned, is kept while a pod uses it, and takes its volume along
steps:
  - apply:
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: db}
        spec: {containers: [{name: app, image: "example.com/db:1"}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
  - wait: 2s
  - expect: {object: pod/db, matches: {status: {phase: Running}}}
  - expect: {object: storageclasses, absent: true}
  - expect: {object: storageclass/standard, matches: {reclaimPolicy: Delete}}
  - snapshot: {name: bound, of: [pvc, pv]}
  - delete: pvc/data
  - wait: 1m
  - expect: {object: pvc/data, matches: {metadata: {finalizers: [kubernetes.io/pvc-protection]}, status: {phase: Bound}}}
  - delete: pod/db
  - wait: 2s
  - expect: {object: pvc, absent: true}
  - expect: {object: pv, absent: true}
simulationOnly: it needs a default StorageClass
