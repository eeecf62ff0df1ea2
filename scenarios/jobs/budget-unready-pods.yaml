name: an unready pod may leave a broken budget only under AlwaysAllow
steps:
  - apply: ../manifests/web.yaml
  - wait: 3s
  - expect: {object: deployment/web, matches: {status: {availableReplicas: 4}}}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web}
      spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}
  - world: {unready: pods}
  - expect: {object: pdb/web, matches: {status: {currentHealthy: 0}}}
  - evict: pods --first 1
  - expect: {refused: TooManyRequests}
  - patch: {object: pdb/web, merge: {spec: {unhealthyPodEvictionPolicy: AlwaysAllow}}}
  - evict: pods --first 1
  - wait: 3s
  - expect: {object: pdb/web, matches: {status: {currentHealthy: 1}}}
