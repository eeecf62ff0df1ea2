name: everything that a deleted Deployment owned follows it
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - delete: deployment/web
  - wait: 2s
  - expect: {object: replicasets, absent: true}
  - expect: {object: pods, absent: true}
