name: the pods that a deleted Job leaves behind lose their finalizer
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
  - delete: {object: job/export, cascade: orphan}
  - expect: {object: pods, count: 1, matches: {metadata: {finalizers: [], ownerReferences: []}}}
