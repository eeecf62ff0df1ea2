# yaml-language-server: $schema=../../schema/scenario.json
name: a pod backs off from an image that cannot be pulled, until it is given another
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: "example.com/web:missing"}]}}
  - wait: 3s
  - expect:
      object: pod/web
      matches: {status: {phase: Pending, containerStatuses: [{imageID: "", state: {waiting: {reason: ImagePullBackOff}}}]}}
      cel: "self.status.containerStatuses[0].state.waiting.message.endsWith('example.com/web:missing: not found')"
  - expect: {object: events --field-selector reason=Failed, count: 1, matches: {message: "Error: ErrImagePull"}}
  - patch: {object: pod/web, strategic: {spec: {containers: [{name: app, image: "example.com/web:1"}]}}}
  - expect: {object: pod/web, matches: {status: {phase: Running, containerStatuses: [{ready: true, restartCount: 0}]}}}
