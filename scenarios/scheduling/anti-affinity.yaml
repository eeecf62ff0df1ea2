name: pods that avoid each other take one node each, and keep later ones of their label away too
steps:
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: solo}
      spec:
        replicas: 4
        selector: {matchLabels: {app: solo}}
        template:
          metadata: {labels: {app: solo}}
          spec:
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {labelSelector: {matchLabels: {app: solo}}, topologyKey: kubernetes.io/hostname}
            containers: [{name: app, image: "example.com/app:1"}]
  - wait: 2s
  - expect: {object: deployment/solo, matches: {status: {availableReplicas: 3}}}
  - expect:
      object: pods
      count: 1
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules.
                no new claims to deallocate, preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod.
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: guest, labels: {app: solo}}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        containers: [{name: app, image: "example.com/app:1"}]
  - expect:
      object: pod/guest
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 1 node(s) didn't satisfy existing pods anti-affinity rules,
                2 node(s) didn't match Pod's node affinity/selector.
                no new claims to deallocate, preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod,
                2 Preemption is not helpful for scheduling.
