name: a paused Deployment scales but does not roll
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {paused: true, replicas: 5}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}}
  - wait: 2s
  - expect:
      object: pods
      count: 5
      matches: {spec: {containers: [{image: "example.com/web:1"}]}}
  - expect:
      object: deployment/web
      matches: {status: {conditions: [{type: Available}, {status: Unknown, reason: DeploymentPaused}]}}
  - patch: {object: deployment/web, merge: {spec: {paused: false}}}
  - wait: 10s
  - expect:
      object: pods
      count: 5
      matches: {spec: {containers: [{image: "example.com/web:2"}]}}
