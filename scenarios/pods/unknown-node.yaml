name: a pod that is bound to a node which never appears is collected after 40s
simulationOnly: the real collector takes up to a minute, as it looks only every 20s
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: lost, finalizers: [example.com/hold]}
      spec:
        nodeName: nowhere
        containers: [{name: app, image: "example.com/app:1"}]
  - wait: 39s
  - expect: {object: pod/lost, matches: {status: {phase: Pending}}}
  - wait: 1s
  - expect:
      object: pod/lost
      matches: {status: {phase: Failed, conditions: [{type: DisruptionTarget, reason: DeletionByPodGC}]}}
