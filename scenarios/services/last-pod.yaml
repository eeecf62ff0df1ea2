name: a Service that loses its last pod keeps one empty slice
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - delete: pods
  - wait: 2s
  - expect: {object: endpointslices, count: 1}
  - expect: {object: endpointslices, matches: {endpoints: [], ports: []}}
  - expect: {object: endpoints/cart, matches: {subsets: []}}
