name: the largest progressDeadlineSeconds means that progress is not judged
steps:
  - apply: ../manifests/web.yaml
  - wait: 2s
  - patch: {object: deployment/web, merge: {spec: {progressDeadlineSeconds: 2147483647}}}
  - patch:
      object: deployment/web
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/web:broken"}]}}}}
  - expect: {object: deployment/web, matches: {status: {conditions: [{type: Available}]}}}
  - patch: {object: deployment/web, merge: {spec: {paused: true}}}
  - expect: {object: deployment/web, matches: {status: {conditions: [{type: Available}]}}}
