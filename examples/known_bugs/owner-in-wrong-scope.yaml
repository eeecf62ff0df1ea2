name: the Lease of a new node stays
steps:
  - apply: {apiVersion: v1, kind: Node, metadata: {name: node-4}}
  - expect: {object: lease/node-4 -n kube-node-lease, count: 1}
