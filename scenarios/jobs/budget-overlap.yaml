name: a pod that two budgets select cannot be evicted
steps:
  - apply: ../manifests/web.yaml
  - wait: 3s
  - expect: {object: deployment/web, matches: {status: {availableReplicas: 4}}}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: everything}
      spec: {maxUnavailable: 1, selector: {}}
  - expect: {object: pdb, count: 2, matches: {status: {disruptionsAllowed: 1}}}
  - evict: pods --first 1
  - expect: {refused: InternalError}
