name: suspending a Job stops its pods without counting them as failures
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: export}
      spec:
        parallelism: 2
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'trap exit TERM; sleep 600 & wait']}]
  - wait: 3s
  - expect: {object: job/export, matches: {status: {ready: 2}}}
  - patch: {object: job/export, merge: {spec: {suspend: true}}}
  - wait: 3s
  - expect: {object: pods, absent: true}
  - expect: {object: job/export, matches: {status: {failed: null, conditions: [{type: Suspended, status: "True"}]}}}
  - patch: {object: job/export, merge: {spec: {suspend: false}}}
  - wait: 3s
  - expect: {object: job/export, matches: {status: {ready: 2, conditions: [{type: Suspended, reason: JobResumed}]}}}
