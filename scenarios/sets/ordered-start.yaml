name: a StatefulSet starts each pod once the one before it is ready, and gives it a stable identity
invariants:
  - name: at most one pod is starting
    with: {pods: pods}
    cel: >
      size(pods.filter(pod, !pod.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True'))) <= 1
steps:
  - apply: ../manifests/db.yaml
  - wait: 4s
  - expect: {object: statefulset/db, matches: {status: {availableReplicas: 3}}}
  - expect:
      object: pod/db-2
      matches:
        metadata: {labels: {statefulset.kubernetes.io/pod-name: db-2, apps.kubernetes.io/pod-index: "2"}}
        spec: {hostname: db-2, subdomain: db}
  - expect:
      object: endpoints/db
      matches: {subsets: [{addresses: [{hostname: db-0}, {hostname: db-1}, {hostname: db-2}]}]}
  - expect:
      object: events --field-selector reason=SuccessfulCreate
      count: 1
      matches: {message: create Pod db-2 in StatefulSet db successful}
  - snapshot: {name: running, of: [statefulset/db, controllerrevisions]}
