name: two Deployments come and go
steps:
  - apply: ../../../scenarios/manifests/proxied-deployments.yaml
  - expect: {object: cm/skupper-services, count: 1}
  - delete: deploy/web-v1
  - delete: deploy/web-v2
