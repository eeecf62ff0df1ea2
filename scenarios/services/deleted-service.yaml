name: Endpoints and slices go with their Service, and come back with a namesake
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - delete: svc/cart
  - expect: {object: endpoints/cart, absent: true}
  - expect: {object: endpointslices -l kubernetes.io/service-name=cart, absent: true}
  - apply: ../manifests/cart.yaml
  - expect:
      object: endpoints/cart
      matches: {subsets: [{addresses: [{}, {}]}]}
  - expect:
      object: endpointslices -l kubernetes.io/service-name=cart
      count: 1
      matches: {endpoints: [{}, {}]}
