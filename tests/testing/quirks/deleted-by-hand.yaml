name: two Deployments share a record, which is deleted by hand
steps:
  - apply: ../../../scenarios/manifests/proxied-deployments.yaml
  - delete: cm/skupper-services
