name: pods that fail after a rollout make it unavailable, but do not reopen it
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {progressDeadlineSeconds: 1}}}
  - world: {unready: pods --first 1}
  - expect:
      object: deployment/web
      matches: {status: {unavailableReplicas: 1, conditions: [{type: Available, status: "True"}, {}]}}
  - world: {unready: pods --first 2}
  - wait: 3s
  - expect:
      object: deployment/web
      matches:
        status:
          readyReplicas: 2
          unavailableReplicas: 2
          conditions: [{reason: MinimumReplicasUnavailable}, {reason: NewReplicaSetAvailable}]
