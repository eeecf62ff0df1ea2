name: a pod that turns unready and ready again gets traffic
steps:
  - apply: ../../scenarios/manifests/cart.yaml
  - wait: 2s
  - world: {unready: pod/cart-1}
  - world: {ready: pod/cart-1}
