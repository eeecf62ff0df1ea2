name: a host port is free again once the pod that had it is gone
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        containers: [{name: app, image: "example.com/app:1", ports: [{containerPort: 8080, hostPort: 18080}]}]
  - expect: {object: pod/first, matches: {spec: {nodeName: node-1}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        containers: [{name: app, image: "example.com/app:1", ports: [{containerPort: 8080, hostPort: 18080}]}]
  - expect:
      object: pod/second
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 1 node(s) didn't have free ports for the requested pod ports,
                2 node(s) didn't match Pod's node affinity/selector.
                no new claims to deallocate, preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod,
                2 Preemption is not helpful for scheduling.
  - delete: pod/first
  - wait: 2s
  - expect: {object: pod/second, matches: {spec: {nodeName: node-1}}}
