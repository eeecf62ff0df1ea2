name: a Service and two Deployments share one record
simulationOnly: it needs Skupper's controller
steps:
  - apply: ../manifests/proxied-service.yaml
  - apply: ../manifests/proxied-deployments.yaml
  - expect: {object: cm/skupper-services, count: 1}
  - snapshot: {name: merged, of: [cm/skupper-services]}
