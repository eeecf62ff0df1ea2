name: a Job that another program manages is left alone
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: queued}
      spec:
        managedBy: kueue.x-k8s.io/multikueue
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'true']}]
  - wait: 3s
  - expect: {object: job/queued, matches: {status: {startTime: null}}}
  - expect: {object: pods, absent: true}
