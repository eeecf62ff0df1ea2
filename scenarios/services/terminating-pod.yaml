name: a terminating pod leaves Endpoints at once, and serves from its slice until it stops
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - world: {silent: node/node-2} # so that the pod lingers
  - delete: pod/cart-1
  - expect:
      object: endpoints/cart
      matches: {subsets: [{addresses: [{targetRef: {name: cart-0}}], notReadyAddresses: []}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      matches:
        endpoints:
          - {targetRef: {name: cart-0}, conditions: {ready: true, serving: true, terminating: false}}
          - {targetRef: {name: cart-1}, conditions: {ready: false, serving: true, terminating: true}}
  - world: {back: node/node-2}
  - wait: 2s
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      matches: {endpoints: [{targetRef: {name: cart-0}}]}
