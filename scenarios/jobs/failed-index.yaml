name: an index uses up its own retries, and the others still complete
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: shard}
      spec:
        completionMode: Indexed
        completions: 4
        parallelism: 4
        backoffLimitPerIndex: 1
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'test "$JOB_COMPLETION_INDEX" != 1']}]
  - wait: 20s
  - expect:
      object: job/shard
      matches: {status: {succeeded: 3, failed: 2, completedIndexes: "0,2,3", failedIndexes: "1"}}
  - expect:
      object: job/shard
      cel: self.status.conditions.exists(c, c.type == "Failed" && c.reason == "FailedIndexes")
  - expect:
      object: pods
      count: 1
      cel: self.metadata.annotations["batch.kubernetes.io/job-index-failure-count"] == "1"
