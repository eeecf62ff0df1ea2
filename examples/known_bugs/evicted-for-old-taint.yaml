name: a pod stays on a node whose taint has gone
steps:
  - patch: {object: node/node-1, merge: {spec: {taints: [{key: maintenance, effect: NoExecute}]}}}
  - wait: 1m
  - patch: {object: node/node-1, merge: {spec: {taints: null}}}
  - apply: ../../scenarios/manifests/cart.yaml
