name: a release that never turns ready stops within its limits, and misses its deadline
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {progressDeadlineSeconds: 25}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken"}]}}}}
  - wait: 1s
  - expect:
      object: pods
      count: 3
      matches: {spec: {containers: [{image: "example.com/web:1"}]}}
  - expect:
      object: pods
      count: 2
      matches: {spec: {containers: [{image: "example.com/web:broken"}]}}
  - expect:
      object: deployment/web
      matches: {status: {conditions: [{type: Available, status: "True"}, {reason: ReplicaSetUpdated}]}}
  - wait: 26s
  - expect:
      object: deployment/web
      matches: {status: {unavailableReplicas: 2, conditions: [{type: Available}, {status: "False", reason: ProgressDeadlineExceeded}]}}
