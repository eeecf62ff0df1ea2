# yaml-language-server: $schema=../../schema/scenario.json
name: a bound volume outlasts its deletion, and its claim is lost once the finalizer is taken off
steps:
  - apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - expect: {object: pvc/data, matches: {status: {phase: Bound}}}
  - delete: pv
  - wait: 1m
  - expect: {object: pv, matches: {status: {phase: Bound}}}
  - patch: {object: pv, merge: {metadata: {finalizers: null}}}
  - expect: {object: pvc/data, matches: {status: {phase: Lost, capacity: null}}}
  - expect: {object: events --field-selector reason=ClaimLost, matches: {type: Warning}}
simulationOnly: it needs a default StorageClass
