name: a pod whose binding fails loses its room to a later one
steps:
  - fault: {type: failed-write, reconciler: scheduler}
  - apply: &pod
      apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: "40"}}}]
  - apply: {<<: *pod, metadata: {name: second}}
  - wait: 1m
  - expect: {object: pod/first, matches: {status: {conditions: [{reason: Unschedulable}]}}}
