name: a pod that is deleted before it has a node is marked as failed
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: waiting, finalizers: [example.com/hold]}
      spec:
        nodeSelector: {gpu: "true"}
        containers: [{name: app, image: "example.com/app:1"}]
  - delete: pod/waiting
  - expect: {object: pod/waiting, matches: {status: {phase: Failed}}}
