name: a finished Job and its pod go after its time to live
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: hook}
      spec:
        ttlSecondsAfterFinished: 12
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'true']}]
  - wait: 5s
  - expect:
      object: job/hook
      cel: self.status.conditions.exists(c, c.type == "Complete" && c.reason == "CompletionsReached")
  - wait: 12s
  - expect: {object: jobs, absent: true}
  - expect: {object: pods, absent: true}
