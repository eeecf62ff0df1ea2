name: a budget that needs every pod refuses evictions until it is eased
steps:
  - apply: ../manifests/web.yaml
  - wait: 3s
  - expect: {object: deployment/web, matches: {status: {availableReplicas: 4}}}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web}
      spec: {minAvailable: 4, selector: {matchLabels: {app: web}}}
  - expect:
      object: pdb/web
      matches: {status: {currentHealthy: 4, disruptionsAllowed: 0, conditions: [{reason: InsufficientPods}]}}
  - evict: pods --first 1
  - expect: {refused: TooManyRequests}
  - patch: {object: pdb/web, merge: {spec: {minAvailable: 3}}}
  - expect: {object: pdb/web, matches: {status: {disruptionsAllowed: 1}}}
  - evict: pods --first 1
  - wait: 3s
  - expect: {object: pdb/web, matches: {status: {currentHealthy: 4, disruptionsAllowed: 1, disruptedPods: null}}}
  - snapshot: {name: recovered, of: [pdb]}
