name: a node that returns within 40s keeps its pods, and the time starts again when it goes again
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - delete: node/node-1
  - wait: 39s
  - apply: {apiVersion: v1, kind: Node, metadata: {name: node-1}}
  - wait: 1m
  - delete: node/node-1
  - wait: 39s
  - expect: {object: pod/cart-0, matches: {status: {phase: Running}}}
  - wait: 1s
  - expect: {object: pod/cart-0, absent: true}
