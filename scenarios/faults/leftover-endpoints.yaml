name: Endpoints go with a Service that was deleted while their controller was down
steps:
  - apply: ../manifests/cart.yaml
  - fault: {type: restart, reconciler: endpoints, for: 1s}
  - delete: svc/cart
  - recover
  - expect: {object: endpoints, absent: true}
