name: no more nodes are emptied while most of a small zone is down, but not all of it
steps:
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: d-1, labels: &zone {topology.kubernetes.io/zone: zone-d}}}
      - {apiVersion: v1, kind: Node, metadata: {name: d-2, labels: *zone}}
      - {apiVersion: v1, kind: Node, metadata: {name: d-3, labels: *zone}}
      - {apiVersion: v1, kind: Node, metadata: {name: d-4, labels: *zone}}
      - {apiVersion: v1, kind: Node, metadata: {name: d-5, labels: *zone}}
      - {apiVersion: v1, kind: Node, metadata: {name: d-6, labels: *zone}}
  - world: {silent: nodes -l topology.kubernetes.io/zone=zone-d --first 3}
  - wait: 1m
  - expect:
      object: nodes
      count: 3
      cel: &evicts self.?spec.?taints.orValue([]).exists(taint, taint.effect == 'NoExecute')
  - world: {silent: node/d-4}
  - wait: 1m
  - expect: {object: nodes, count: 3, cel: *evicts}
  - world: {back: node/d-1}
  - expect: {object: node/d-4, cel: *evicts}
  - world: {silent: nodes -l topology.kubernetes.io/zone=zone-d}
  - wait: 1m
  - expect: {object: nodes, count: 6, cel: *evicts}
