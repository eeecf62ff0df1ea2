name: a node's new zone reaches the slices only with their next change
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - patch: {object: node/node-1, merge: {metadata: {labels: {topology.kubernetes.io/zone: zone-d}}}}
  - expect: {object: endpointslices, matches: {endpoints: [{zone: zone-a}, {zone: zone-b}]}}
  - world: {unready: pod/cart-1}
  - expect: {object: endpointslices, matches: {endpoints: [{zone: zone-d}, {zone: zone-b}]}}
