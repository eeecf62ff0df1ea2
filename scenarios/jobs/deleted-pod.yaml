name: a deleted pod counts as a failure, although it is gone
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: export}
      spec:
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'trap exit TERM; sleep 600 & wait']}]
  - wait: 3s
  - expect: {object: pods, matches: {metadata: {finalizers: [batch.kubernetes.io/job-tracking]}, status: {phase: Running}}}
  - delete: pods
  - wait: 3s
  - expect: {object: pods, absent: true}
  - expect: {object: job/export, matches: {status: {failed: 1}}}
  - expect:
      object: job/export
      cel: self.status.conditions.exists(c, c.type == "Failed" && c.reason == "BackoffLimitExceeded")
