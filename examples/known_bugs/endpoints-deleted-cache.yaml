name: a Service that is created again gets Endpoints
steps:
  - apply: ../../scenarios/manifests/cart.yaml
  - wait: 2s
  - delete: svc/cart
  - apply: ../../scenarios/manifests/cart.yaml
