name: a Service's labels are copied to its Endpoints and slices, and removed again
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - patch: {object: svc/cart, merge: {metadata: {labels: {tier: front}}}}
  - expect: {object: endpoints -l tier=front, count: 1}
  - expect: {object: endpointslices -l tier=front, count: 1}
  - patch: {object: svc/cart, merge: {metadata: {labels: {tier: null}}}}
  - expect: {object: endpoints -l tier, absent: true}
  - expect: {object: endpointslices -l tier, absent: true}
