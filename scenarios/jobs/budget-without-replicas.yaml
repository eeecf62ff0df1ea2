name: a budget that needs a number of replicas fails on a Job's pods
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: export}
      spec:
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'trap exit TERM; sleep 600 & wait']}]
  - wait: 3s
  - expect: {object: job/export, matches: {status: {ready: 1}}}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: export}
      spec: {maxUnavailable: 1, selector: {matchLabels: {job-name: export}}}
  - expect:
      object: pdb/export
      matches:
        status:
          disruptionsAllowed: 0
          conditions: [{reason: SyncFailed, message: jobs.batch does not implement the scale subresource}]
