name: a node's taints follow its conditions, and other people's taints stay
steps:
  - patch:
      object: node/node-1
      merge:
        spec:
          taints:
            - {key: dedicated, effect: NoSchedule}
            - {key: repair, effect: NoExecute}
            - {key: node.kubernetes.io/disk-pressure, effect: PreferNoSchedule}
  - patch:
      object: node/node-1
      subresource: status
      strategic: {status: {conditions: [{type: MemoryPressure, status: "True"}, {type: PIDPressure, status: "False"}]}}
  - expect:
      object: node/node-1
      matches: {spec: {taints: [{}, {}, {}, {key: node.kubernetes.io/memory-pressure, effect: NoSchedule}]}}
  - patch:
      object: node/node-1
      subresource: status
      strategic: {status: {conditions: [{type: MemoryPressure, status: "False"}]}}
  - expect:
      object: node/node-1
      matches: {spec: {taints: [{key: dedicated}, {key: repair}, {effect: PreferNoSchedule}]}}
