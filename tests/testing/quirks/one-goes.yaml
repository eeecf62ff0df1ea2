name: of two Deployments one goes
steps:
  - apply: ../../../scenarios/manifests/proxied-deployments.yaml
  - delete: deploy/web-v1
