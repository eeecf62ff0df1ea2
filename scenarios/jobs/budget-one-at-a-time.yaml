name: a budget lets the next pod go only when the last has been replaced
invariants:
  - name: three pods stay healthy
    object: pdb
    cel: self.status.currentHealthy >= self.status.desiredHealthy
steps:
  - apply: ../manifests/web.yaml
  - wait: 3s
  - expect: {object: deployment/web, matches: {status: {availableReplicas: 4}}}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
  - patch: {object: nodes, merge: {spec: {unschedulable: true}}}
  - evict: pods --first 1
  - evict: pods --field-selector status.phase=Running --first 1
  - expect: {refused: TooManyRequests}
  - patch: {object: nodes, merge: {spec: {unschedulable: false}}}
  - wait: 3s
  - expect: {object: pdb/web, matches: {status: {currentHealthy: 4}}}
  - evict: pods --first 1
