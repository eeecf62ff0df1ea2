name: each pod of an indexed Job is told its index
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: shard}
      spec:
        completionMode: Indexed
        completions: 3
        parallelism: 2
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'true']}]
  - wait: 8s
  - expect: {object: job/shard, matches: {status: {succeeded: 3, completedIndexes: 0-2}}}
  - expect:
      object: pods -l batch.kubernetes.io/job-completion-index=2
      count: 1
      matches:
        metadata: {generateName: shard-2-}
        spec: {hostname: shard-2, containers: [{env: [{name: JOB_COMPLETION_INDEX}]}]}
