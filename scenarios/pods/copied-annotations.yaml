name: a Deployment's annotations and minReadySeconds reach its current ReplicaSet
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch:
      object: deployment/web
      merge: {metadata: {annotations: {kubernetes.io/change-cause: tuning}}, spec: {minReadySeconds: 1}}
  - expect:
      object: replicasets
      matches: {metadata: {annotations: {kubernetes.io/change-cause: tuning}}, spec: {minReadySeconds: 1}}
