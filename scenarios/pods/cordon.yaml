name: pods are spread over the nodes that are not cordoned
steps:
  - patch: {object: node/node-1, merge: {spec: {unschedulable: true}}}
  - apply: ../manifests/web.yaml
  - wait: 2s
  - expect:
      object: node/node-1
      matches: {spec: {taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}}
  - expect: {object: pods --field-selector spec.nodeName=node-2, count: 2}
  - expect: {object: pods --field-selector spec.nodeName=node-3, count: 2}
