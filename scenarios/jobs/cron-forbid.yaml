name: under Forbid a run waits for the one before it
simulationOnly: it names times of day
invariants:
  - name: no two runs overlap
    with: {jobs: jobs}
    cel: size(jobs.filter(job, !has(job.status.completionTime))) <= 1
steps:
  - apply:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: backup}
      spec:
        schedule: "*/10 * * * *"
        concurrencyPolicy: Forbid
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                terminationGracePeriodSeconds: 2
                containers: [{name: app, image: "example.com/task:1", command: [sh, -c, 'sleep 900']}]
  - wait: 21m
  - expect: {object: jobs, count: 1}
  - expect: {object: events --field-selector reason=JobAlreadyActive, count: 1}
  - wait: 5m
  - expect: {object: jobs, count: 2}
  - expect: {object: cronjob/backup, matches: {status: {lastScheduleTime: "2026-01-01T00:20:00Z"}}}
