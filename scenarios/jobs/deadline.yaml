name: a Job that passes its deadline has its pods stopped, and fails once they are gone
explore: # A controller that is down past the deadline starts no pod.
  mayDiffer: [{object: jobs, fields: [/status/failed]}]
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: export}
      spec:
        activeDeadlineSeconds: 8
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'trap exit TERM; sleep 600 & wait']}]
  - wait: 2s
  - expect: {object: job/export, matches: {status: {active: 1, conditions: []}}}
  - wait: 10s
  - expect:
      object: job/export
      matches:
        status: {failed: 1, terminating: 0, conditions: [{type: FailureTarget}, {type: Failed, reason: DeadlineExceeded}]}
  - expect: {object: pods, absent: true}
