name: a StatefulSet stops its highest pod first, and the next once that is gone
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - invariant:
      name: only the highest pod is stopping
      with: {pods: pods}
      cel: pods.all(pod, !has(pod.metadata.deletionTimestamp) || pod.metadata.name == 'db-' + string(size(pods) - 1))
  - patch: {object: statefulset/db, merge: {spec: {replicas: 1}}}
  - wait: 3s
  - expect: {object: statefulset/db, matches: {status: {replicas: 1, currentReplicas: 1}}}
  - expect: {object: pods, matches: {metadata: {name: db-0}}}
