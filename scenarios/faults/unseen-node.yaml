name: pods are collected from a node that came and went while its view was stale
steps:
  - apply: ../manifests/cart.yaml
  - delete: node/node-1
  - fault: {type: stale, reconciler: pod-gc, kind: nodes, after: 1s, for: 10s}
  - apply: {apiVersion: v1, kind: Node, metadata: {name: node-1}}
  - wait: 2s
  - delete: node/node-1
  - recover
  - expect: {object: pods --field-selector spec.nodeName=node-1, absent: true}
