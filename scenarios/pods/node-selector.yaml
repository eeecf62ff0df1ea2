name: a pod waits until a node has the label that it selects
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: gpu}
      spec:
        nodeSelector: {gpu: "true"}
        containers: [{name: app, image: "example.com/app:1"}]
  - expect:
      object: pod/gpu
      matches: {status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}}
  - patch: {object: node/node-3, merge: {metadata: {labels: {gpu: "true"}}}}
  - expect:
      object: pod/gpu
      matches: {spec: {nodeName: node-3}}
