name: with maxSurge a new daemon starts beside the old one, which stays until that is ready
steps:
  - apply: ../manifests/agent.yaml
  - wait: 2s
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 3}}}
  - patch: {object: daemonset/agent, merge: {spec: {updateStrategy: {rollingUpdate: {maxSurge: 34%, maxUnavailable: 0}}}}}
  - patch:
      object: daemonset/agent
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/agent:broken"}]}}}}
  - wait: 4s
  - expect: {object: pods, count: 2, matches: {spec: {containers: [{image: "example.com/agent:broken"}]}}}
  - expect: {object: pods -l pod-template-generation=1, count: 3, matches: {metadata: {deletionTimestamp: null}}}
  - expect: {object: daemonset/agent, matches: {status: {numberAvailable: 3}}}
  - patch:
      object: daemonset/agent
      strategic: {spec: {template: {spec: {containers: [{name: app, image: "example.com/agent:2"}]}}}}
  - wait: 4s
  - expect: {object: pods, count: 3, matches: {spec: {containers: [{image: "example.com/agent:2"}]}}}
  - expect: {object: pods, count: 3}
