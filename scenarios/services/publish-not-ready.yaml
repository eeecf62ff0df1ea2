name: publishNotReadyAddresses lists an unready pod as ready, but not as serving
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - world: {unready: pod/cart-1}
  - patch: {object: svc/cart, merge: {spec: {publishNotReadyAddresses: true}}}
  - expect:
      object: endpoints/cart
      matches: {subsets: [{addresses: [{}, {}], notReadyAddresses: []}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      matches:
        endpoints:
          - {targetRef: {name: cart-0}, conditions: {ready: true, serving: true}}
          - {targetRef: {name: cart-1}, conditions: {ready: true, serving: false}}
