name: under Replace a run takes the place of the one before it
simulationOnly: it names times of day
explore:
  mayDiffer: [{object: cronjobs, fields: [/status/lastSuccessfulTime]}]
steps:
  - apply:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: backup}
      spec:
        schedule: "*/10 * * * *"
        concurrencyPolicy: Replace
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                terminationGracePeriodSeconds: 2
                containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'sleep 900']}]
  - wait: 21m
  - expect: {object: jobs, count: 1}
  - expect: {object: pods, count: 1}
  - expect: {object: cronjob/backup, matches: {status: {active: [{name: backup-29453780}], lastSuccessfulTime: null}}}
