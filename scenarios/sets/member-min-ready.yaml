name: a StatefulSet's next pod waits until the last has been ready for minReadySeconds
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - patch: {object: statefulset/db, merge: {spec: {replicas: 5, minReadySeconds: 6}}}
  - wait: 20s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 5}}}
  - expect:
      object: pod/db-3
      with: {next: pod/db-4}
      cel: >
        self.status.conditions.exists(c, c.type == 'Ready'
          && timestamp(next[0].metadata.creationTimestamp) - timestamp(c.lastTransitionTime) >= duration('6s'))
