name: under OnFailure the restarts of a container count towards the limit
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec:
        backoffLimit: 1
        template:
          spec:
            restartPolicy: OnFailure
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'exit 1']}]
  - wait: 20s
  - expect:
      object: job/migrate
      cel: self.status.conditions.exists(c, c.type == "Failed" && c.reason == "BackoffLimitExceeded")
  - expect: {object: job/migrate, matches: {status: {failed: 1}}}
  - expect: {object: pods, absent: true}
