name: Endpoints and slices that someone deletes are restored
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - delete: endpoints/cart
  - delete: endpointslices -l kubernetes.io/service-name=cart
  - expect:
      object: endpoints/cart
      matches: {subsets: [{addresses: [{}, {}]}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      count: 1
      matches: {endpoints: [{}, {}]}
