# yaml-language-server: $schema=../../schema/scenario.json
name: init containers run in turn, and a sidecar stops when the work is done
invariants:
  - name: the work does not begin before the pod is initialized
    object: pod/report
    cel: >-
      self.status.?containerStatuses.orValue([]).all(own, has(own.state.waiting))
      || self.status.conditions.exists(it, it.type == 'Initialized' && it.status == 'True')
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: report}
      spec:
        restartPolicy: Never
        initContainers:
          - {name: setup, image: "example.com/setup:1", command: [sleep, "15"]}
          - {name: proxy, image: "example.com/proxy:1", restartPolicy: Always}
        containers: [{name: app, image: "example.com/report:1", command: [sleep, "10"]}]
  - wait: 2s
  - expect:
      object: pod/report
      matches:
        status:
          phase: Pending
          initContainerStatuses: [{name: setup, ready: false, state: {running: {}}}, {name: proxy, state: {waiting: {reason: PodInitializing}}}]
      cel: "self.status.conditions.exists(it, it.?message.orValue('') == 'containers with incomplete status: [setup proxy]')"
  - wait: 14s
  - expect:
      object: pod/report
      matches:
        status:
          phase: Running
          initContainerStatuses: [{name: setup, ready: true, state: {terminated: {reason: Completed}}}, {name: proxy, state: {running: {}}}]
  - wait: 10s
  - expect:
      object: pod/report
      matches: {status: {phase: Succeeded, initContainerStatuses: [{name: setup}, {name: proxy, state: {terminated: {}}}]}}
  - snapshot: {name: done, show: [initContainerStatuses, imageID, statusDetails]}
