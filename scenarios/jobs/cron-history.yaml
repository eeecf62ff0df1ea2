name: a CronJob runs on its schedule, and keeps only its last Jobs
simulationOnly: it names times of day
steps:
  - apply:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: report}
      spec:
        schedule: "*/10 * * * *"
        successfulJobsHistoryLimit: 2
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                terminationGracePeriodSeconds: 2
                containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'true']}]
  - wait: 45m
  - expect: {object: jobs, count: 2}
  - expect: {object: pods, count: 2}
  - expect: {object: cronjob/report, matches: {status: {active: [], lastScheduleTime: "2026-01-01T00:40:00Z"}}}
  - expect:
      object: job/report-29453800
      matches: {metadata: {annotations: {batch.kubernetes.io/cronjob-scheduled-timestamp: "2026-01-01T00:40:00Z"}}}
  - snapshot: {name: after-four-runs, of: [cronjobs]}
