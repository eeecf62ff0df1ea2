name: a pod waits until its requests fit on a node
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "40"}}}]
  - expect: {object: pod/first, matches: {spec: {nodeName: node-1}}}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        containers: [{name: app, image: "example.com/app:1", resources: {limits: {cpu: 24001m}}}]
  - wait: 2s
  - expect:
      object: pod/second
      matches: {status: {conditions: [{reason: Unschedulable}]}}
  - delete: pod/first
  - wait: 3s
  - expect:
      object: pod/second
      matches: {status: {phase: Running}}
