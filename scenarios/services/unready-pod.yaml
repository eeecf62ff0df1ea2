name: an unready pod stops receiving traffic
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - world: {unready: pod/cart-1}
  - expect:
      object: endpoints/cart
      matches:
        subsets:
          - addresses: [{targetRef: {name: cart-0}}]
            notReadyAddresses: [{targetRef: {name: cart-1}}]
  - snapshot: {name: one-unready, of: [endpoints, endpointslices]}
  - world: {ready: pod/cart-1}
  - expect:
      object: endpoints/cart
      matches: {subsets: [{addresses: [{}, {}], notReadyAddresses: []}]}
