name: a Service that is being deleted gets no new slice
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - expect: {object: endpointslices, matches: {endpoints: [{}, {}]}}
  - patch: {object: svc/cart, merge: {metadata: {finalizers: [example.com/hold]}}}
  - delete: svc/cart
  - delete: endpointslices
  - wait: 2s
  - expect: {object: endpointslices, absent: true}
