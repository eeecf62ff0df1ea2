name: a Job fails when one pod more has failed than its limit allows
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec:
        backoffLimit: 1
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'exit 1']}]
  - wait: 20s
  - expect: {object: job/migrate, matches: {status: {failed: 2, completionTime: null}}}
  - expect:
      object: job/migrate
      cel: self.status.conditions.exists(c, c.type == "Failed" && c.reason == "BackoffLimitExceeded")
  - expect: {object: pods, count: 2, matches: {status: {phase: Failed}}}
  - snapshot: {name: failed, of: [jobs]}
