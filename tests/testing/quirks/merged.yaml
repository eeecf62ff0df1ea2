name: a Service's record has Deployments in it for a while
steps:
  - apply: ../../../scenarios/manifests/proxied-service.yaml
  - expect: {object: cm/skupper-services, count: 1}
  - apply: ../../../scenarios/manifests/proxied-deployments.yaml
  - delete: deployments
