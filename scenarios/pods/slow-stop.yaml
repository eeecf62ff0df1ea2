name: a pod that is slow to stop is killed when its grace period ends
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: slow, annotations: {kreplay/start-delay: 10s, kreplay/stop-delay: 1h}}
      spec:
        containers: [{name: app, image: "example.com/app:1"}]
  - wait: 9s
  - expect:
      object: pod/slow
      matches: {status: {phase: Pending}}
  - wait: 1s
  - delete: pod/slow
  - wait: 29s
  - expect:
      object: pod/slow
      matches: {status: {phase: Running}}
  - wait: 1s
  - expect: {object: pod/slow, absent: true}
