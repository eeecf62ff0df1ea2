# yaml-language-server: $schema=../../schema/scenario.json
name: a container that exits is restarted or not as its pod's policy says
steps:
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: done}, spec: {restartPolicy: OnFailure, containers: [&succeeds {name: app, image: "example.com/task:1", command: ["true"]}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: failed}, spec: {restartPolicy: Never, containers: [&fails {name: app, image: "example.com/task:1", command: [sh, -c, "sleep 1 && false || exit 42"]}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: retried}, spec: {restartPolicy: OnFailure, containers: [*fails]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: repeated}, spec: {containers: [*succeeds]}}
  - wait: 15s
  - expect:
      object: pod/done
      matches: {status: {phase: Succeeded, containerStatuses: [{ready: false, state: {terminated: {exitCode: 0, reason: Completed}}}]}}
      cel: self.status.conditions.exists(it, it.type == 'Ready' && it.reason == 'PodCompleted')
  - expect:
      object: pod/failed
      matches: {status: {phase: Failed, containerStatuses: [{restartCount: 0, state: {terminated: {exitCode: 42, reason: Error}}}]}}
  - expect: {object: pod/retried, matches: {status: {phase: Running, containerStatuses: [{lastState: {terminated: {exitCode: 42}}}]}}}
  - expect: {object: pod/repeated, matches: {status: {phase: Running, containerStatuses: [{lastState: {terminated: {exitCode: 0}}}]}}}
  - expect: {object: "events --field-selector reason=BackOff,involvedObject.name=retried", matches: {type: Warning}}
  - delete: pod/repeated
