name: scaling down takes pods from the node that has the most of them
steps:
  - patch: {object: node/node-1, merge: {spec: {unschedulable: true}}}
  - patch: {object: node/node-3, merge: {spec: {unschedulable: true}}}
  - apply: ../manifests/web.yaml
  - wait: 2s
  - wait: 1m
  - patch: {object: node/node-1, merge: {spec: {unschedulable: false}}}
  - patch: {object: deployment/web, merge: {spec: {replicas: 5}}}
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {replicas: 4}}}
  - wait: 2s # otherwise the youngest would go, which is on node-1
  - expect: {object: pods --field-selector spec.nodeName=node-1, count: 1}
  - expect: {object: pods --field-selector spec.nodeName=node-2, count: 3}
