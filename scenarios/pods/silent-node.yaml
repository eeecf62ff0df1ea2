name: a silent node's pods turn unready after 50s, and are evicted five minutes later
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - world: {silent: node/node-2}
  - wait: 49s
  - expect:
      object: endpoints/cart
      matches: {subsets: [{addresses: [{}, {}]}]}
  - wait: 1s
  - expect:
      object: endpoints/cart
      matches: {subsets: [{notReadyAddresses: [{nodeName: node-2}]}]}
  - snapshot: {name: unreachable, of: [node/node-2]}
  - wait: 299s
  - expect:
      object: pod/cart-1
      matches: {metadata: {deletionTimestamp: null}}
  - wait: 1s
  - expect:
      object: pod/cart-1
      matches: {metadata: {deletionGracePeriodSeconds: 30}}
  - world: {back: node/node-2}
  - wait: 1s
  - expect: {object: pod/cart-1, absent: true}
  - expect:
      object: node/node-2
      matches: {spec: {taints: []}}
