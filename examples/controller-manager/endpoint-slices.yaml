name: an unready pod stays in its slice, and a deleted one leaves it
without: [deployment, replica-set, stateful-set, job, endpoint-slices]
steps:
  - apply: ../../scenarios/manifests/cart.yaml
  - wait: 2s
  - expect: {object: endpointslices, matches: {endpoints: [{conditions: {ready: true}}, {conditions: {ready: true}}]}}
  - world: {unready: pod/cart-1}
  - expect: {object: endpointslices, matches: {endpoints: [{conditions: {ready: true}}, {conditions: {ready: false}}]}}
  - snapshot: {name: one-unready, of: [endpointslices]}
  - delete: pod/cart-0
  - wait: 2s
  - expect: {object: endpointslices, matches: {endpoints: [{targetRef: {name: cart-1}}]}}
