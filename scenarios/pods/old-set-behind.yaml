name: a rollout shrinks an old ReplicaSet no further until it has lost the pods that it was told to
steps:
  - apply: ../manifests/web.yaml
  - patch: {object: deployment/web, merge: {spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}}}
  - wait: 2s
  - patch: {object: replicasets, merge: {metadata: {finalizers: [example.com/hold]}}}
  - delete: replicasets # from now on it deletes no pod
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}
  - wait: 5s
  - expect: {object: replicasets, count: 1, matches: {spec: {replicas: 3}, status: {availableReplicas: 4}}}
  - expect: {object: replicasets, count: 1, matches: {spec: {replicas: 1}, status: {availableReplicas: 1}}}
