# yaml-language-server: $schema=../../schema/scenario.json
name: a running container is restarted when its image is changed
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: "example.com/web:1"}]}}
  - wait: 2s
  - expect: {object: pod/web, matches: {status: {phase: Running}}}
  - patch: {object: pod/web, strategic: {spec: {containers: [{name: app, image: "example.com/web:2"}]}}}
  - wait: 2s
  - expect:
      object: pod/web
      matches: {status: {containerStatuses: [{ready: true, restartCount: 1, lastState: {terminated: {}}}]}}
  - expect:
      object: events --field-selector reason=Killing
      matches: {message: "Container app definition changed, will be restarted"}
  - expect: {object: events --field-selector reason=Started, matches: {count: 2, source: {component: kubelet}}}
