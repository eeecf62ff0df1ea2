name: an orphaned ReplicaSet keeps its pods, and a new Deployment adopts it
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - delete: {object: deployment/web, cascade: orphan}
  - expect: {object: deployment/web, absent: true}
  - expect:
      object: replicasets
      matches: {metadata: {ownerReferences: []}, status: {readyReplicas: 4}}
  - apply: ../manifests/web.yaml
  - expect:
      object: replicasets
      matches: {metadata: {ownerReferences: [{name: web}]}, status: {readyReplicas: 4}}
