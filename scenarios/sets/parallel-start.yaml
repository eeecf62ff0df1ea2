name: a parallel StatefulSet makes all its pods and their claims, though none is ready
steps:
  - apply: ../manifests/queue.yaml
  - expect: {object: pods, count: 3, matches: {status: {phase: Pending}}}
  - expect:
      object: pod/queue-1
      cel: self.spec.volumes.exists(v, v.name == 'data' && v.persistentVolumeClaim.claimName == 'data-queue-1')
  - expect:
      object: persistentvolumeclaims
      count: 3
      matches: {metadata: {labels: {app: queue, backup: daily}, ownerReferences: null}}
  - expect: {object: statefulset/queue, matches: {status: {replicas: 3, availableReplicas: 0}}}
  - delete: statefulset/queue
  - wait: 1s
  - expect: {object: pods, absent: true}
  - expect: {object: persistentvolumeclaims, count: 3, matches: {metadata: {deletionTimestamp: null}}}
