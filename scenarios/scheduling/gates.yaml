name: a pod is not scheduled while it has a gate, or names another scheduler
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: gated}
      spec:
        schedulingGates: [{name: example.com/approval}]
        containers: [{name: app, image: "example.com/app:1"}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: foreign}
      spec:
        schedulerName: batch
        containers: [{name: app, image: "example.com/app:1"}]
  - wait: 2s
  - expect: {object: pod/gated, matches: {status: {conditions: [{type: PodScheduled, reason: SchedulingGated}]}}}
  - patch: {object: pod/gated, merge: {spec: {schedulingGates: null}}}
  - wait: 2s
  - expect: {object: pod/gated, matches: {status: {phase: Running}}}
  - expect: {object: pod/foreign, matches: {spec: {nodeName: null}, status: {conditions: null}}}
