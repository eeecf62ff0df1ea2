name: a pod goes to a node that meets one term of its affinity, or is told that none does
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: placed}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions: [{key: gpu, operator: Exists}]
                - matchExpressions: [{key: topology.kubernetes.io/zone, operator: NotIn, values: [zone-a, zone-b]}]
        containers: [{name: app, image: "example.com/app:1"}]
  - expect: {object: pod/placed, matches: {spec: {nodeName: node-3}}}
  - expect:
      object: events --field-selector reason=Scheduled
      cel: self.message.startsWith('Successfully assigned ') && self.message.endsWith('/placed to node-3')
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: stranded}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: [{matchExpressions: [{key: cores, operator: Gt, values: ["8"]}]}]
        containers: [{name: app, image: "example.com/app:1"}]
  - expect:
      object: pod/stranded
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector.
                no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.
  - expect: {object: events --field-selector reason=FailedScheduling, matches: {involvedObject: {name: stranded}}}
