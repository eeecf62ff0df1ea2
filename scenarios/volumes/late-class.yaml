# yaml-language-server: $schema=../../schema/scenario.json
name: a claim waits for its StorageClass, and one that asks for a particular volume waits for that
steps:
  - apply:
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: fast}, spec: {<<: &size {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}, storageClassName: fast}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: picky}, spec: {<<: *size, storageClassName: "", volumeName: chosen}}
      - {apiVersion: v1, kind: PersistentVolume, metadata: {name: chosen}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /mnt}}}
  - expect: {object: pvc, count: 2, matches: {status: {phase: Pending}}}
  - expect:
      object: events --field-selector reason=VolumeMismatch
      matches: {message: 'Cannot bind to requested volume "chosen": requested PV is too small'}
  - apply: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disk.example.com, reclaimPolicy: Retain}
  - patch: {object: pv/chosen, merge: {spec: {capacity: {storage: 2Gi}}}}
  - expect: {object: pvc, count: 2, matches: {status: {phase: Bound}}}
  - delete: pvc/fast
  - expect: {object: pv --field-selector spec.storageClassName=fast, matches: {status: {phase: Released}}}
