name: a pod on a node that is back in service stops in its own time
steps:
  - apply: ../../scenarios/manifests/cart.yaml
  - wait: 2s
  - invariant: {name: no pod is given up, object: pods, cel: "self.status.phase != 'Failed'"}
  - patch: {object: node/node-1, merge: {spec: {taints: [{key: node.kubernetes.io/out-of-service, effect: NoSchedule}]}}}
  - wait: 1m
  - patch: {object: node/node-1, merge: {spec: {taints: null}}}
  - delete: pod/cart-0
