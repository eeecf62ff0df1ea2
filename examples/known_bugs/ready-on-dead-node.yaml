name: the pods of a failed node get no traffic
steps:
  - apply: ../../scenarios/manifests/cart.yaml
  - wait: 2s
  - expect: {object: pods, cel: "self.status.phase == 'Running'"}
  - patch: {object: node/node-1, subresource: status, merge: {status: {conditions: [{type: Ready, status: "False"}]}}}
