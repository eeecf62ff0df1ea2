name: a CronJob starts a Job, and notes its success
steps:
  - apply:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: tick}
      spec:
        schedule: "* * * * *"
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                terminationGracePeriodSeconds: 2
                containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'true']}]
  - wait: 65s
  - expect: {object: cronjob/tick, cel: self.status.lastSuccessfulTime >= self.status.lastScheduleTime}
  - expect: {object: events --field-selector reason=SawCompletedJob, matches: {type: Normal}}
  - delete: cronjob/tick
  - wait: 2s
  - expect: {object: jobs, absent: true}
