name: a later start ordinal adds pods at the top, and then removes those at the bottom
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - invariant: {name: there are three pods or more, with: {pods: pods}, cel: size(pods) >= 3}
  - patch: {object: statefulset/db, merge: {spec: {ordinals: {start: 2}}}}
  - wait: 5s
  - expect: {with: {pods: pods}, cel: "pods.map(pod, pod.metadata.name) == ['db-2', 'db-3', 'db-4']"}
