name: a failure policy keeps an eviction from counting
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: export}
      spec:
        backoffLimit: 0
        podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'sleep 600']}]
  - wait: 3s
  - expect: {object: job/export, matches: {status: {ready: 1}}}
  - evict: pods
  - wait: 20s
  - expect: {object: job/export, matches: {status: {ready: 1, failed: null, conditions: []}}}
  - expect: {object: events --field-selector reason=SuccessfulCreate, count: 2}
