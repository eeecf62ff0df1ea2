name: a failure policy fails the Job at once for an exit code
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec:
        podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 2
            containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'exit 42']}]
  - wait: 5s
  - expect:
      object: job/migrate
      matches: {status: {failed: 1, conditions: [{type: FailureTarget}, {type: Failed, reason: PodFailurePolicy}]}}
      cel: self.status.conditions[1].message.endsWith("failed with exit code 42 matching FailJob rule at index 0")
