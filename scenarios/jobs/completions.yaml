name: a Job runs two pods at a time until five have succeeded
invariants:
  - name: at most two pods run
    object: jobs
    cel: self.status.?active.orValue(0) <= 2
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: render}
      spec:
        completions: 5
        parallelism: 2
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'sleep 1']}]
  - wait: 15s
  - expect:
      object: job/render
      matches: {status: {succeeded: 5, conditions: [{type: SuccessCriteriaMet}, {type: Complete}]}}
  - expect: {object: pods, count: 5, matches: {metadata: {finalizers: []}, status: {phase: Succeeded}}}
  - expect: {object: events --field-selector reason=Completed, count: 1}
  - snapshot: {name: complete, of: [jobs]}
