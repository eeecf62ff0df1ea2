name: time spent paused does not count towards the deadline, and a pause does not hide a missed one
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {progressDeadlineSeconds: 12}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken"}]}}}}
  - patch: {object: deployment/web, merge: {spec: {paused: true}}}
  - wait: 14s
  - expect:
      object: deployment/web
      matches: {status: {conditions: [{type: Available}, {type: Progressing, reason: DeploymentPaused}]}}
  - patch: {object: deployment/web, merge: {spec: {paused: false}}}
  - expect:
      object: deployment/web
      matches: {status: {conditions: [{type: Available}, {type: Progressing, reason: DeploymentResumed}]}}
  - wait: 13s
  - expect:
      object: deployment/web
      matches: {status: {conditions: [{type: Available}, {type: Progressing, reason: ProgressDeadlineExceeded}]}}
  - patch: {object: deployment/web, merge: {spec: {paused: true}}}
  - expect:
      object: deployment/web
      matches: {status: {conditions: [{type: Available}, {type: Progressing, reason: ProgressDeadlineExceeded}]}}
