name: two Deployments share a record
steps:
  - apply: ../../../scenarios/manifests/proxied-deployments.yaml
