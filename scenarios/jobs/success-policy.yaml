name: a Job succeeds with its leader, whatever the other indexes do
explore: # How far the other index gets is a race.
  mayDiffer: [{object: pods -l batch.kubernetes.io/job-completion-index=1}, {object: jobs, fields: [/status/failed]}]
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: train}
      spec:
        completionMode: Indexed
        completions: 2
        parallelism: 2
        successPolicy: {rules: [{succeededIndexes: "0"}]}
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'test "$JOB_COMPLETION_INDEX" != 1']}]
  - wait: 8s
  - expect: {object: job/train, matches: {status: {succeeded: 1, completedIndexes: "0"}}}
  - expect:
      object: job/train
      cel: self.status.conditions.exists(c, c.type == "Complete" && c.reason == "SuccessPolicy")
