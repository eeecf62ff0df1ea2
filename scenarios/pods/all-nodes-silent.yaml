name: nothing is evicted while every node is silent
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - world: {silent: nodes}
  - wait: 1h
  - expect:
      object: pods
      count: 2
      matches: {metadata: {deletionTimestamp: null}}
  - expect:
      object: nodes
      matches: {spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]}}
  - world: {back: nodes}
  - expect:
      object: endpoints/cart
      matches: {subsets: [{addresses: [{}, {}]}]}
