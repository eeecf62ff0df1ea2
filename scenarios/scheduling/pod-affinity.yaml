name: a pod waits for the pod that it wants to be near, and then joins it
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: client}
      spec:
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {labelSelector: {matchLabels: {app: cache}}, topologyKey: topology.kubernetes.io/zone}
        containers: [{name: app, image: "example.com/app:1"}]
  - expect:
      object: pod/client
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 3 node(s) didn't match pod affinity rules.
                no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: cache, labels: {app: cache}}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-2}
        containers: [{name: app, image: "example.com/app:1"}]
  - expect: {object: pod/client, matches: {spec: {nodeName: node-2}}}
