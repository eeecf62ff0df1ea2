# yaml-language-server: $schema=../../schema/scenario.json
name: an init container that fails is retried, or fails a pod that is never restarted
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: once}
        spec:
          restartPolicy: Never
          initContainers: &migration [{name: migrate, image: "example.com/migrate:1", command: [sh, -c, "exit 3"]}]
          containers: &app [{name: app, image: "example.com/web:1"}]
      - {apiVersion: v1, kind: Pod, metadata: {name: again}, spec: {initContainers: *migration, containers: *app}}
  - wait: 12s
  - expect:
      object: pod/once
      matches:
        status:
          phase: Failed
          initContainerStatuses: [{restartCount: 0, state: {terminated: {exitCode: 3, reason: Error}}}]
          containerStatuses: [{state: {waiting: {reason: PodInitializing}}}]
  - expect:
      object: pod/again
      matches: {status: {phase: Pending, initContainerStatuses: [{lastState: {terminated: {exitCode: 3}}}]}}
      cel: self.status.initContainerStatuses[0].restartCount > 0
