name: the Endpoints of healthy pods stay
steps:
  - apply: ../../scenarios/manifests/cart.yaml
  - wait: 1m
