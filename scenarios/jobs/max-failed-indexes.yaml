name: a Job gives up when too many of its indexes have failed
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: shard}
      spec:
        completionMode: Indexed
        completions: 5
        parallelism: 1
        backoffLimitPerIndex: 6
        maxFailedIndexes: 1
        podFailurePolicy: {rules: [{action: FailIndex, onExitCodes: {operator: NotIn, values: [1]}}]}
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'exit 3']}]
  - wait: 8s
  - expect: {object: job/shard, matches: {status: {failed: 2, failedIndexes: "0,1"}}}
  - expect:
      object: job/shard
      cel: self.status.conditions.exists(c, c.type == "Failed" && c.reason == "MaxFailedIndexesExceeded")
