name: a spread constraint fills the emptiest zones, and keeps a pod out of one that is too full
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: first, labels: {app: web}}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        containers: [{name: app, image: "example.com/app:1"}]
  - expect: {object: pod/first, matches: {spec: {nodeName: node-1}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: second, labels: {app: web}}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        topologySpreadConstraints:
          - maxSkew: 1
            topologyKey: topology.kubernetes.io/zone
            whenUnsatisfiable: DoNotSchedule
            labelSelector: {matchLabels: {app: web}}
            nodeAffinityPolicy: Ignore
        containers: [{name: app, image: "example.com/app:1"}]
  - expect:
      object: pod/second
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 1 node(s) didn't match pod topology spread constraints,
                2 node(s) didn't match Pod's node affinity/selector.
                no new claims to deallocate, preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod,
                2 Preemption is not helpful for scheduling.
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: third, labels: {app: web}}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-2}
        containers: [{name: app, image: "example.com/app:1"}]
  - expect: {object: pod/third, matches: {spec: {nodeName: node-2}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: fourth, labels: {app: web}}
      spec:
        topologySpreadConstraints:
          - maxSkew: 1
            topologyKey: topology.kubernetes.io/zone
            whenUnsatisfiable: DoNotSchedule
            labelSelector: {matchLabels: {app: web}}
        containers: [{name: app, image: "example.com/app:1"}]
  - expect: {object: pod/fourth, matches: {spec: {nodeName: node-3}}}
  - expect: {object: pod/second, matches: {spec: {nodeName: node-1}}}
