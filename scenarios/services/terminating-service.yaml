name: a Service that is being deleted gets no new slice
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - expect: {object: endpointslices, matches: {endpoints: [{}, {}]}}
  - patch: {object: svc/cart, merge: {metadata: {finalizers: [example.com/hold]}}}
  - delete: svc/cart
  - wait: 2s # nothing shows when the real controller has seen that
  - delete: endpointslices
  - wait: 2s
  - expect: {object: endpointslices, absent: true}
