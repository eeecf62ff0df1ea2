name: a node that reports itself not ready is tainted, and its pods stay ready
steps:
  - apply: ../manifests/cart.yaml
  - wait: 2s
  - patch:
      object: node/node-1
      subresource: status
      strategic: {status: {conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-01T00:30:00Z"}]}}
  - expect:
      object: node/node-1
      matches:
        spec:
          taints:
            - {key: node.kubernetes.io/not-ready, effect: NoSchedule}
            - {key: node.kubernetes.io/not-ready, effect: NoExecute}
  - wait: 10s
  - expect: {object: endpoints/cart, matches: {subsets: [{addresses: [{}, {}]}]}}
  - patch:
      object: node/node-1
      subresource: status
      strategic: {status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-01-01T01:00:00Z"}]}}
  - expect: {object: node/node-1, matches: {spec: {taints: []}}}
