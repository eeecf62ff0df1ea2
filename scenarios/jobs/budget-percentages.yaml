name: a budget's percentage is of the replicas, and rounds up
steps:
  - apply: ../manifests/web.yaml
  - wait: 3s
  - expect: {object: deployment/web, matches: {status: {availableReplicas: 4}}}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web}
      spec: {minAvailable: 60%, selector: {matchLabels: {app: web}}}
  - expect: {object: pdb/web, matches: {status: {expectedPods: 4, desiredHealthy: 3, disruptionsAllowed: 1}}}
  - patch: {object: pdb/web, merge: {spec: {minAvailable: null, maxUnavailable: 30%}}}
  - expect: {object: pdb/web, matches: {status: {desiredHealthy: 2, disruptionsAllowed: 2}}}
  - patch: {object: deployment/web, merge: {spec: {replicas: 2}}}
  - expect: {object: pdb/web, matches: {status: {expectedPods: 2, desiredHealthy: 1, disruptionsAllowed: 1}}}
