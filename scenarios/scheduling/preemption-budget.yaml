name: preemption picks the node whose pod no disruption budget protects
steps:
  - apply: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: guarded, labels: {app: guarded}}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "40"}}}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: exposed}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-2}
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "40"}}}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: peer}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-3}
        priorityClassName: high
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "40"}}}]
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: guarded}
      spec: {minAvailable: 1, selector: {matchLabels: {app: guarded}}}
  - wait: 2s
  - expect: {object: pods, count: 3, matches: {status: {phase: Running}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: urgent}
      spec:
        priorityClassName: high
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "40"}}}]
  - wait: 2s
  - expect: {object: pod/urgent, matches: {spec: {nodeName: node-2}}}
  - expect: {object: pod/exposed, absent: true}
  - expect: {object: pod/guarded, matches: {metadata: {deletionTimestamp: null}}}
