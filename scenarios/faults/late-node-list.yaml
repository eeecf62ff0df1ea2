name: a node's 40 seconds of absence do not begin before the nodes have been listed
steps:
  - apply: ../manifests/cart.yaml
  - fault: {type: restart, reconciler: pod-gc, for: 1ms}
  - fault: {type: skip, reconciler: pod-gc, kind: nodes, for: 10s}
  - wait: 5s
  - delete: node/node-1
  - wait: 39s
  - apply: {apiVersion: v1, kind: Node, metadata: {name: node-1}}
  - recover
  - expect: {object: pod/cart-0, count: 1}
