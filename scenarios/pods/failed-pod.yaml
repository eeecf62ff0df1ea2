name: a failed pod is replaced, and stays for inspection
steps:
  - apply: ../manifests/workers.yaml
  - wait: 2s
  - patch: {object: pods --first 1, subresource: status, merge: {status: {phase: Failed}}}
  - wait: 2s
  - expect: {object: pods --field-selector status.phase=Running, count: 2}
  - expect: {object: pods --field-selector status.phase=Failed, cel: size(self.metadata.ownerReferences) == 1}
  - expect: {object: replicaset/workers, matches: {status: {replicas: 2, readyReplicas: 2}}}
