name: a Job without completions starts no pod after the first success
explore: # Whether all three have been created before one succeeds is a race.
  mayDiffer: [{object: pods}, {object: jobs, fields: [/status/succeeded]}]
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: drain}
      spec:
        parallelism: 3
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'true']}]
  - wait: 5s
  - expect: {object: job/drain, matches: {spec: {completions: null}, status: {succeeded: 3}}}
  - expect:
      object: job/drain
      cel: self.status.conditions.exists(c, c.type == "Complete" && c.reason == "CompletionsReached")
  - expect: {object: pods, count: 3}
