name: a pod of higher priority takes the room of the least important pod, whose replacement does not get it back
steps:
  - apply: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: medium}, value: 10}
  - apply: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: spared}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        priorityClassName: medium
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "20"}}}]
  - apply:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: batch}
      spec:
        replicas: 1
        selector: {matchLabels: {app: batch}}
        template:
          metadata: {labels: {app: batch}}
          spec:
            nodeSelector: {kubernetes.io/hostname: node-1}
            containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "20"}}}]
  - wait: 2s
  - expect: {object: deployment/batch, matches: {status: {availableReplicas: 1}}}
  - expect: {object: pods, count: 2, matches: {status: {phase: Running}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: urgent}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        priorityClassName: high
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "40"}}}]
  - wait: 3s
  - expect: {object: pod/urgent, matches: {status: {phase: Running, nominatedNodeName: node-1}}}
  - expect: {object: pod/spared, matches: {metadata: {deletionTimestamp: null}}}
  - expect:
      object: pods -l app=batch
      matches:
        status:
          conditions:
            - reason: Unschedulable
              message: >-
                0/3 nodes are available: 1 Insufficient cpu, 2 node(s) didn't match Pod's node affinity/selector.
                no new claims to deallocate, preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod,
                2 Preemption is not helpful for scheduling.
  - expect:
      object: events --field-selector reason=Preempted
      count: 1
      cel: self.involvedObject.name.startsWith('batch-') && self.message.endsWith(' on node node-1')
