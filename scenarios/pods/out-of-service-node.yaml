name: marking a failed node out of service frees its terminating pods
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - world: {silent: node/node-2}
  - wait: 1m
  - delete: pod/cart-1
  - wait: 1m
  - expect: {object: pod/cart-1, count: 1}
  - patch:
      object: node/node-2
      json: [{op: add, path: /spec/taints/-, value: {key: node.kubernetes.io/out-of-service, effect: NoExecute}}]
  - expect: {object: pod/cart-1, absent: true}
