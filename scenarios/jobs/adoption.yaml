name: a Job with a selector of its own adopts a running pod, and counts its success
explore: # A controller that restarts between the adoption and the finalizer starts another pod.
  mayDiffer: [{object: pods}]
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: early, labels: {app: export}}
      spec:
        restartPolicy: Never
        containers: [{name: app, image: "example.com/task:1", command: [sleep, "12"]}]
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: export}
      spec:
        manualSelector: true
        selector: {matchLabels: {app: export}}
        template:
          metadata: {labels: {app: export}}
          spec:
            restartPolicy: Never
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'true']}]
  - expect: {object: pod/early, matches: {metadata: {finalizers: [batch.kubernetes.io/job-tracking]}}}
  - wait: 15s
  - expect: {object: job/export, matches: {status: {succeeded: 1}}}
  - expect: {object: pods, count: 1}
