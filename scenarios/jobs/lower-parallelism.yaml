name: lowering the parallelism stops the pods that are too many
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: export}
      spec:
        parallelism: 3
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'trap exit TERM; sleep 600 & wait']}]
  - wait: 3s
  - expect: {object: job/export, matches: {status: {ready: 3}}}
  - patch: {object: job/export, merge: {spec: {parallelism: 1}}}
  - wait: 3s
  - expect: {object: pods, count: 1}
  - expect: {object: job/export, matches: {status: {active: 1, failed: null}}}
