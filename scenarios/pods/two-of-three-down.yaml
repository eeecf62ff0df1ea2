name: two nodes that are down do not make a zone disrupted
steps:
  - patch: {object: nodes, merge: {metadata: {labels: {topology.kubernetes.io/zone: zone-a}}}}
  - world: {silent: nodes --first 2}
  - wait: 1m
  - expect:
      object: nodes
      count: 2
      matches: {spec: {taints: [{effect: NoSchedule}, {effect: NoExecute}]}}
