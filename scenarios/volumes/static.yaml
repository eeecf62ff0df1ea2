# yaml-language-server: $schema=../../schema/scenario.json
name: a claim gets the smallest volume that holds it, which is released when the claim goes
steps:
  - apply:
      - {apiVersion: v1, kind: PersistentVolume, metadata: {name: large}, spec: {<<: &disk {storageClassName: local, accessModes: [ReadWriteOnce], hostPath: {path: /mnt}}, capacity: {storage: 10Gi}}}
      - {apiVersion: v1, kind: PersistentVolume, metadata: {name: medium}, spec: {<<: *disk, capacity: {storage: 5Gi}}}
      - {apiVersion: v1, kind: PersistentVolume, metadata: {name: small}, spec: {<<: *disk, capacity: {storage: 1Gi}}}
  - expect: {object: pv, count: 3, matches: {status: {phase: Available}}}
  - apply: &claim
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
  - expect: {object: pvc/data, matches: {spec: {volumeName: medium}, status: {phase: Bound, capacity: {storage: 5Gi}}}}
  - delete: pvc/data
  - expect: {object: pv/medium, matches: {status: {phase: Released}}}
  - apply: *claim
  - expect: {object: pvc/data, matches: {spec: {volumeName: large}, status: {phase: Bound}}}
  - patch: {object: pv/medium, merge: {spec: {claimRef: null}}}
  - expect: {object: pv/medium, matches: {status: {phase: Available}}}
