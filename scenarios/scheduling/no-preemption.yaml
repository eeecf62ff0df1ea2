name: nothing is preempted for a pod that may not preempt, or that would not fit an empty node
steps:
  - apply: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: patient}, value: 100, preemptionPolicy: Never}
  - apply: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: low}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "40"}}}]
  - expect: {object: pod/low, matches: {spec: {nodeName: node-1}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: patient}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        priorityClassName: patient
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "40"}}}]
  - expect:
      object: pod/patient
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 1 Insufficient cpu, 2 node(s) didn't match Pod's node affinity/selector.
                no new claims to deallocate, preemption: not eligible due to preemptionPolicy=Never.
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: huge}
      spec:
        priorityClassName: high
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "400"}}}]
  - expect:
      object: pod/huge
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 3 Insufficient cpu.
                no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
  - expect: {object: pod/low, matches: {metadata: {deletionTimestamp: null}}}
