# yaml-language-server: $schema=../../schema/scenario.json
name: annotations and steps say what each container does
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata:
        name: mixed
        annotations:
          kreplay/behaviour: runs
          kreplay/behaviour.greedy: out-of-memory after 30s
          kreplay/behaviour.brief: exits:7
      spec:
        restartPolicy: Never
        containers: [{name: app, image: "app:1"}, {name: greedy, image: "app:1"}, {name: brief, image: "app:1"}]
  - wait: 30s
  - expect:
      object: pod/mixed
      matches:
        status:
          containerStatuses: [{name: app, ready: true}, {name: greedy, ready: true}, {name: brief, state: {terminated: {exitCode: 7}}}]
  - wait: 1s
  - expect: {object: pod/mixed, matches: {status: {phase: Running}}, cel: "self.status.containerStatuses[1].state.terminated.reason == 'OOMKilled'"}
  - world: {exits: {pods: pod/mixed, container: app, code: 2}}
  - expect: {object: pod/mixed, matches: {status: {phase: Failed}}}
  - snapshot: ended
